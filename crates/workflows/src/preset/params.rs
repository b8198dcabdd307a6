//! A preset's typed parameters. A form and a command line give text, which is read as the type.

use coppice_protocol::{Error, ParamKind, Result, WorkflowParam};
use serde_json::{Map, Value};

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

pub(super) fn read(param: &WorkflowParam, given: &Value) -> Result<Value> {
    let (name, text) = (&param.name, given.as_str().map(str::trim));
    let parsed = || text.map_or_else(|| Some(given.clone()), |text| serde_json::from_str(text).ok());
    let in_range = |value: &Value| {
        value.as_f64().is_some_and(|number| {
            param.min.is_none_or(|min| number >= min) && param.max.is_none_or(|max| number <= max)
        })
    };
    let refused = |wanted: String| Error::invalid(format!("The parameter \"{name}\" must be {wanted}."));
    let range = |kind: &str| match (param.min, param.max) {
        (Some(min), Some(max)) => format!("{kind} from {min} to {max}"),
        (Some(min), None) => format!("{kind} of at least {min}"),
        (None, Some(max)) => format!("{kind} of at most {max}"),
        (None, None) => kind.into(),
    };
    match param.kind {
        ParamKind::Integer => {
            parsed().filter(|it| it.is_i64() && in_range(it)).ok_or_else(|| refused(range("a whole number")))
        }
        ParamKind::Number => parsed().filter(in_range).ok_or_else(|| refused(range("a number"))),
        ParamKind::Boolean => match text.map(str::to_lowercase).as_deref() {
            Some("true" | "yes" | "on") => Ok(true.into()),
            Some("false" | "no" | "off") => Ok(false.into()),
            _ => given.as_bool().map(Value::from).ok_or_else(|| refused("true or false".into())),
        },
        ParamKind::Choice => {
            let found = param
                .choices
                .iter()
                .find(|choice| text.is_some_and(|text| choice.eq_ignore_ascii_case(text)));
            found
                .map(|choice| choice.as_str().into())
                .ok_or_else(|| refused(format!("one of {}", param.choices.join(", "))))
        }
        ParamKind::List => {
            let separator = if text.is_some_and(|text| text.contains('\n')) { '\n' } else { ',' };
            let split = |text: &str| {
                text.split(separator).map(str::trim).filter(|item| !item.is_empty()).collect::<Value>()
            };
            let is_list =
                |value: &Value| value.as_array().is_some_and(|items| items.iter().all(Value::is_string));
            parsed()
                .filter(is_list)
                .or_else(|| text.map(split))
                .ok_or_else(|| refused("a list of texts".into()))
        }
        ParamKind::Json => parsed().ok_or_else(|| refused("JSON".into())),
        ParamKind::String | ParamKind::Text | ParamKind::Path | ParamKind::Command | ParamKind::Model => {
            text.map(|text| text.replace("\r\n", "\n").into()).ok_or_else(|| refused("text".into()))
        }
    }
}

/// Every parameter: as it is `given`, or as it is in `current`, or its default. Names may be in any letter case.
pub(crate) fn settle(
    declared: &[WorkflowParam],
    current: &Value,
    given: &Map<String, Value>,
) -> Result<Value> {
    if let Some(name) =
        given.keys().find(|name| !declared.iter().any(|param| param.name.eq_ignore_ascii_case(name)))
    {
        let known = declared.iter().map(|param| param.name.as_str()).collect::<Vec<_>>().join(", ");
        let error = Error::invalid(format!("The preset has no parameter \"{name}\"."));
        return Err(if known.is_empty() {
            error
        } else {
            error.with_hint(format!("Choose one of: {known}."))
        });
    }
    let mut settled = Map::new();
    for param in declared {
        let own =
            given.iter().find(|(name, _)| param.name.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        let value = match own {
            None if current.is_object() => current[&param.name].clone(),
            Some(value) if !is_blank(value) => read(param, value)?,
            _ if !is_blank(&param.default) => read(param, &param.default)?,
            _ if param.required => {
                return Err(Error::invalid(format!("The parameter \"{}\" is required.", param.name)));
            }
            _ => param.default.clone(),
        };
        settled.insert(param.name.clone(), value);
    }
    Ok(settled.into())
}
