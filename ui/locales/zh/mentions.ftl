plugin-mentions = 引用
plugin-mentions-summary = 把你用 @ 提到的文件和会话交给模型。
command-find = 用路径中的几个字查找文件
mention-menu = 文件和会话
mention-session = 会话 · { $age }
mention-looking = 正在浏览文件夹…
mention-nothing = 没有匹配的文件或会话
