repair-open = 修复…
repair-title = 修复已存储的数据
repair-text = Coppice 会为每个损坏的数据库保留一份副本，再用仍可读取的内容重建。正在运行的轮次会先停止。你文件夹中的文件不会被改动。
repair-start = 修复
repair-none = 没有损坏的数据库。
