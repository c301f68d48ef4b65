//! A scripted HTTP server on loopback, or on a local socket.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Request {
    /// Such as `GET /orders/1`.
    pub line: String,
    /// That line, and the headers.
    pub head: String,
    pub body: String,
}

/// A status, a content type and a body.
pub type Response = (u16, &'static str, Vec<u8>);

pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        Self::serve(url, std::iter::from_fn(move || Some(listener.accept().ok()?.0)), answer)
    }

    pub fn on_socket(path: &Path, answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = UnixListener::bind(path).unwrap();
        Self::serve(path.display().to_string(), std::iter::from_fn(move || Some(listener.accept().ok()?.0)), answer)
    }

    fn serve<S: Read + Write + Send + 'static>(
        url: String,
        connections: impl Iterator<Item = S> + Send + 'static,
        answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let server = Self { url, seen: Arc::default() };
        let (seen, answer) = (server.seen.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in connections {
                let (seen, answer) = (seen.clone(), answer.clone());
                std::thread::spawn(move || {
                    let request = read(&mut stream)?;
                    seen.lock().unwrap().push(request.clone());
                    let (status, kind, body) = answer(&request);
                    let head = format!(
                        "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                        body.len()
                    );
                    stream.write_all(&[head.as_bytes(), &body].concat()).ok()
                });
            }
        });
        server
    }

    pub fn seen(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }
}

fn read(stream: impl Read) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    Some(Request {
        line: head.first()?.rsplit_once(' ')?.0.into(),
        head: head.join("\n"),
        body: String::from_utf8_lossy(&body).into(),
    })
}

pub fn json(status: u16, body: &str) -> Response {
    (status, "application/json", body.into())
}
