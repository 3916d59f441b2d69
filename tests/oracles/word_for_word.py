"""A stand-in for the search: it translates word for word, in order, and obeys forced spans."""

from btgdecoder.text.processing import TextProcessor
from btgdecoder.text.settings import TextSettings
from btgdecoder.text.source import Output

ZH_EN = {
    "我": "i", "你": "you", "喜欢": "like", "使用": "use", "运行": "run", "访问": "visit",
    "打开": "open", "和": "and", "文件": "files", "数据库": "database", "系统": "system",
    "说": "say", "好": "good", "很": "very", "的": "", "有": "have", "用户": "users",
    "这个": "this", "软件": "software", "月": "month", "机器": "machine", "翻译": "translation",
    "。": ".", ",": ",", "?": "?", "!": "!", ":": ":", "、": ",", "(": "(", ")": ")", '"': '"',
}  # fmt: skip
EN_ZH = {english: chinese for chinese, english in reversed(ZH_EN.items()) if english}
EN_ZH |= {".": "。", "github": "github", "the": "", "well": "好", "used": "使用"}


def search(source, dictionary):
    output = Output([], [], {}, {})
    forced = {span.start: (index, span) for index, span in enumerate(source.forced)}
    position = 0
    while position < len(source.words):
        word, here = source.words[position], len(output.words)
        if position in forced:
            index, span = forced[position]
            output.forced[index] = here
            output.words.extend(span.target)
            position = span.end
            continue
        if word not in dictionary:
            output.copied[here] = position
        if translation := dictionary.get(word, word):
            output.words.append(translation)
            output.alignment.append((position, here))
        position += 1
    return output


class WordForWord:
    def __init__(self, source="zh", target="en", **settings):
        self.dictionary = EN_ZH if source == "en" else ZH_EN
        self.text = TextProcessor(TextSettings(source, target, **settings))

    def prepare(self, line):
        return self.text.prepare(line, self.dictionary)

    def __call__(self, line):
        sources = self.prepare(line)
        return self.text.finish(
            line, sources, [search(source, self.dictionary) for source in sources]
        )
