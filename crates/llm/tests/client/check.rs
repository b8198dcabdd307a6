use coppice_protocol::ErrorCode;

use super::*;

#[tokio::test]
async fn the_check_lists_models_only_for_the_right_key() {
    let (model, client) = (ScriptedModel::start(), Client::default());
    model.demand_key(KEY);
    for format in FORMATS {
        let with_key = |key: Option<&str>| Endpoint {
            key: key.map(Into::into),
            ..endpoint(format, model.base_url() + "/")
        };
        let pasted = with_key(Some(&format!(" {KEY}\n")));
        let listed = client.list_models(&pasted).await.unwrap();
        assert_eq!(
            Vec::from_iter(listed.iter().map(|model| model.id.as_str())),
            ["scripted", "scripted-pro"]
        );
        for (key, cause) in [
            (Some("sk-wrong-key"), "rejected the API key (HTTP 401): Incorrect API key provided: [key]"),
            (Some("e"), "Incorrect API key provided: [key]"),
            (Some("two\nlines"), "characters"),
            (None, "needs an API key"),
        ] {
            let error = client.list_models(&with_key(key)).await.unwrap_err();
            assert!(error.code == ErrorCode::Auth && error.message.contains(cause), "{error}");
        }
    }
}

#[tokio::test]
async fn a_public_list_of_models_does_not_prove_the_key() {
    let model = ScriptedModel::start();
    model.demand_key(KEY);
    model.list_models_to_anyone();
    let router = Endpoint { name: "OpenRouter".into(), ..endpoint(WireFormat::OpenAi, model.base_url()) };
    assert_eq!(Client::default().list_models(&router).await.unwrap().len(), 2);
    let wrong = Endpoint { key: Some("sk-wrong-key".into()), ..router };
    assert_eq!(Client::default().list_models(&wrong).await.unwrap_err().code, ErrorCode::Auth);
}

#[tokio::test]
async fn a_wrong_address_is_explained() {
    let model = ScriptedModel::start();
    let check = async |url: String| {
        Client::default().list_models(&endpoint(WireFormat::OpenAi, url)).await.unwrap_err()
    };
    for malformed in ["", "localhost:8080", "file:///v1"] {
        assert_eq!(check(malformed.into()).await.code, ErrorCode::Config);
    }
    assert!(check(model.base_url() + "/chat").await.hint.unwrap().contains("/v1"));
    // A server that speaks no TLS.
    assert_eq!(check(model.base_url().replace("http:", "https:")).await.code, ErrorCode::Network);
}
