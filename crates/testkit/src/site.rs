//! A small web site on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::Arc,
};

use parking_lot::Mutex;

/// A status line's code with any headers after it, such as `302 Found\r\nLocation: /a`, and a body.
pub type Page = (String, Vec<u8>);

/// Serves until the process ends.
pub struct Site {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `pages` gets the path with its query.
    pub fn start(pages: impl Fn(&str) -> Page + Send + 'static) -> Self {
        let pages = Mutex::new(pages);
        Self::answering(move |request| pages.lock()(request.split(' ').nth(1).unwrap_or_default()))
    }

    /// `pages` gets the whole request. Each connection has a thread, since a browser opens some that stay silent.
    pub fn answering(pages: impl Fn(&str) -> Page + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound address"));
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let (received, pages) = (requests.clone(), Arc::new(pages));
        let serve = move |mut stream: TcpStream| {
            let request = read_request(&stream).ok().filter(|request| !request.is_empty())?;
            received.lock().push(request.clone());
            let (head, body) = pages(&request);
            write!(stream, "HTTP/1.1 {head}\r\nConnection: close\r\n\r\n")
                .and_then(|()| stream.write_all(&body))
                .ok()
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(stream));
            }
        });
        Self { url, requests }
    }

    pub fn page(kind: &str, body: impl Into<Vec<u8>>) -> Page {
        (format!("200 OK\r\nContent-Type: {kind}"), body.into())
    }

    /// Each as it was sent, with its body.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().clone()
    }
}

fn read_request(stream: &TcpStream) -> std::io::Result<String> {
    let (mut reader, mut request) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut request)? > "\r\n".len() {}
    let length =
        request.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.take(length.unwrap_or(0)).read_to_string(&mut request)?;
    Ok(request)
}
