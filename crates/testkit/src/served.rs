//! A running `coppice serve`, and a client that sends exactly the bytes that it is given.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    time::Duration,
};

use serde_json::Value;

const PATIENCE: Duration = Duration::from_secs(60);

/// Killed when dropped.
pub struct Served {
    child: Child,
    /// Such as `127.0.0.1:7411`.
    pub address: String,
    pub token: String,
}

impl Served {
    #[track_caller]
    pub fn start(mut serve: Command) -> Self {
        let child = serve.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut served, mut line) =
            (Self { child, address: String::new(), token: String::new() }, String::new());
        BufReader::new(served.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let printed: Value = serde_json::from_str(&line).expect("the server did not start");
        served.address = printed["url"].as_str().unwrap().trim_start_matches("http://").into();
        served.token = printed["token"].as_str().unwrap().into();
        served
    }

    /// With the token.
    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_nodelay(true).and(stream.set_read_timeout(Some(PATIENCE))).unwrap();
        let headers = format!("Host: {}\r\nAuthorization: Bearer {}\r\n", self.address, self.token);
        Connection { stream: BufReader::new(stream), headers }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub struct Connection {
    /// After [`Connection::send`], at the body of an answer that has no length.
    pub stream: BufReader<TcpStream>,
    /// Whole lines, sent with each request.
    pub headers: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

impl Answer {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Connection {
    pub fn get(&mut self, path: &str) -> Answer {
        self.send(&format!("GET {path}"), 0, "")
    }

    pub fn post(&mut self, path: &str, body: Value) -> Answer {
        let body = body.to_string();
        self.send(&format!("POST {path}"), body.len(), &body)
    }

    pub fn send(&mut self, what: &str, length: usize, body: &str) -> Answer {
        let request = format!("{what} HTTP/1.1\r\n{}Content-Length: {length}\r\n\r\n{body}", self.headers);
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
        let (mut head, mut body) = (String::new(), Vec::new());
        while !head.ends_with("\r\n\r\n") {
            assert!(self.stream.read_line(&mut head).unwrap() > 0, "no answer to {what}");
        }
        head.make_ascii_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        (&mut self.stream).take(length.unwrap_or(0)).read_to_end(&mut body).unwrap();
        Answer { status: head[9..12].parse().unwrap(), head, body: String::from_utf8_lossy(&body).into() }
    }
}
