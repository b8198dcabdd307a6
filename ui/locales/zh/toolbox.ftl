plugin-toolbox = 工具箱
plugin-toolbox-summary = 让智能体查找并加载不常用的工具，用到之前不占用上下文。
tool-toolbox = 查找工具
