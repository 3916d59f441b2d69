"""Reading a moses.ini, and making a config of it."""
