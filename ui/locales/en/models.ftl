format-responses = OpenAI Responses
models-fetch = Fetch the models of { $name }
models-fetched = Up to date
