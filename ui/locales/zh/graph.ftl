graph-zoom-in = 放大
graph-zoom-out = 缩小
graph-fit = 适应窗口
graph-centre = 定位到所选节点
graph-expand = 展开“{ $name }”
graph-collapse = 收起“{ $name }”
graph-keys = 方向键平移，按住 Shift 则切换所选节点；+ 和 - 缩放，F 适应窗口，C 定位，空格收起，Enter 打开。
