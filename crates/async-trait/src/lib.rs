//! `#[async_trait]` without `where` clauses.
//!
//! The well-known macro bounds each lifetime of a method, and under such bounds rustc caches no
//! proof that a future is `Send` (rust-lang/rust#87012). With hundreds of tools and hooks, proving it
//! afresh for each took most of the build. Here every borrowed argument shares one lifetime.

use proc_macro::TokenStream;
use quote::ToTokens;
use syn::{
    Block, ImplItemFn, Item, Lifetime, Receiver, ReceiverKind, ReturnType, Signature, TraitItemFn, Type,
    TypeReference, parse_macro_input, parse_quote, visit_mut::VisitMut,
};

/// Makes each `async fn` of a trait or an `impl` return a boxed future, so that the trait can be `dyn`.
#[proc_macro_attribute]
pub fn async_trait(_: TokenStream, item: TokenStream) -> TokenStream {
    let mut item = parse_macro_input!(item as Item);
    Methods.visit_item_mut(&mut item);
    item.into_token_stream().into()
}

struct Methods;

impl VisitMut for Methods {
    fn visit_trait_item_fn_mut(&mut self, method: &mut TraitItemFn) {
        box_future(&mut method.sig, method.default.as_mut());
    }

    fn visit_impl_item_fn_mut(&mut self, method: &mut ImplItemFn) {
        box_future(&mut method.sig, Some(&mut method.block));
    }
}

fn box_future(signature: &mut Signature, body: Option<&mut Block>) {
    if signature.asyncness.take().is_none() {
        return;
    }
    signature.generics.params.insert(0, parse_quote!('call));
    signature.inputs.iter_mut().for_each(|input| Borrows.visit_fn_arg_mut(input));
    let output: Type = match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, output) => (**output).clone(),
    };
    signature.output =
        parse_quote!(-> ::core::pin::Pin<Box<dyn ::core::future::Future<Output = #output> + Send + 'call>>);
    if let Some(body) = body {
        let statements = &body.stmts;
        *body = parse_quote!({
            Box::pin(async move {
                // Tells the compiler the type that every `return` and `?` converts to.
                if let Some(output) = None::<#output> {
                    return output;
                }
                #(#statements)*
            })
        });
    }
}

/// Names the outermost borrows. Those inside them are implied to last longer.
struct Borrows;

impl VisitMut for Borrows {
    fn visit_receiver_mut(&mut self, receiver: &mut Receiver) {
        if let ReceiverKind::Reference(_, lifetime, _) = &mut receiver.kind {
            *lifetime = Some(parse_quote!('call));
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('call));
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = parse_quote!('call);
        }
    }
}
