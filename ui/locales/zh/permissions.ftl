permission-auto = 自动
permission-auto-text = 按规则检查每条命令，并拒绝危险操作
approval-external = 这将由另一个程序执行，回退无法撤销它的操作。
approval-network = 这会获取网页，而网络已关闭。
approval-undecided = 还没有规则允许此操作。
approval-private-address = 这个地址位于本机或本地网络。
