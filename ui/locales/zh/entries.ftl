entries-this-folder = 此文件夹
entries-untrusted = 未信任
entries-review = 查看
entries-file = 文件
entries-reload = 重新读取文件
