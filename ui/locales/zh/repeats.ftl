plugin-repeats = 重复调用
plugin-repeats-summary = 智能体反复进行同一个调用时提醒它。
