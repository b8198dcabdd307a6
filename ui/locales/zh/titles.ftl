plugin-titles = 标题
plugin-titles-summary = 第一轮结束后由模型为会话命名。
command-title = 让模型重新拟定标题
