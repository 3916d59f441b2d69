"""The MaxEnt classifier of Xiong, Liu and Lin (ACL 2006): features, search part and trainer."""
