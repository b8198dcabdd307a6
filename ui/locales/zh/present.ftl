plugin-present = 交付文件
plugin-present-summary = 让智能体把你要的文件交给你。
tool-present = 交付
present-open = 预览 { $name }
present-reveal = 在文件夹中显示 { $name }
