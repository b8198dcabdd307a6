format-responses = OpenAI Responses
models-fetch = 获取 { $name } 的模型列表
models-fetched = 已是最新
