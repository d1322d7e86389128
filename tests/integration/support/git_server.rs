//! A real git server on loopback: `git http-backend` behind a small HTTP server that tests can interfere with.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tempfile::TempDir;

use super::binary::{Finish, isolated};
use super::project::Project;

pub const REPOSITORY: &str = "shop/web";
pub const WRITE_TOKEN: &str = "write-token-8f3a9c51d7";
pub const READ_TOKEN: &str = "read-token-27be40c6a1";

#[derive(Clone, Debug, Default)]
pub struct HttpRequest {
    pub method: String,
    pub path: String,
    pub query: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct HttpResponse {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl HttpRequest {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn parameters(&self, name: &str) -> Vec<String> {
        let pairs = url::form_urlencoded::parse(self.query.as_bytes());
        pairs.filter(|(key, _)| key == name).map(|(_, value)| value.into_owned()).collect()
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        self.parameters(name).pop()
    }

    /// The token in any of the headers that carry one.
    pub fn token(&self) -> Option<String> {
        let authorization = self.header("authorization").unwrap_or_default();
        let basic = authorization.strip_prefix("Basic ").map(|pair| BASE64_STANDARD.decode(pair).unwrap());
        let password = basic.map(|pair| String::from_utf8(pair).unwrap().split_once(':').unwrap().1.to_owned());
        let plain = authorization.strip_prefix("Bearer ").or(self.header("private-token")).or(self.header("job-token"));
        password.or(plain.map(str::to_owned))
    }

    pub fn is_git(&self) -> bool {
        self.path.contains(".git/")
    }

    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.path.ends_with("git-upload-pack")
    }

    /// Whether this is the push of a ref whose name holds `part`.
    pub fn pushes(&self, part: &str) -> bool {
        let command = self.body.split(|byte| *byte == 0).next().unwrap_or_default();
        self.path.ends_with("git-receive-pack") && String::from_utf8_lossy(command).contains(part)
    }
}

impl HttpResponse {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }
}

/// Stands between a client and the server. It may answer itself, or call the second argument for the real answer.
pub type Interceptor = dyn Fn(&HttpRequest, &dyn Fn() -> HttpResponse) -> HttpResponse + Send + Sync;
pub type Api = dyn Fn(&GitServer, &HttpRequest) -> HttpResponse + Send + Sync;

/// Serves one private repository.
pub struct GitServer {
    pub port: u16,
    root: TempDir,
    api: Box<Api>,
    interceptor: Mutex<Option<Arc<Interceptor>>>,
    log: Mutex<Vec<HttpRequest>>,
}

impl GitServer {
    pub fn start() -> Arc<Self> {
        Self::with_api(|_, _| HttpResponse::new(404, "no API here"))
    }

    /// `api` answers whatever is not git.
    pub fn with_api(api: impl Fn(&Self, &HttpRequest) -> HttpResponse + Send + Sync + 'static) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, root) = (listener.local_addr().unwrap().port(), TempDir::new().unwrap());
        let server =
            Arc::new(Self { port, root, api: Box::new(api), interceptor: Mutex::default(), log: Mutex::default() });
        std::fs::create_dir_all(server.bare().join("hooks")).unwrap();
        server.git(&["init", "-q", "--bare", "--template=", "-b", "main"]);
        // As the forges do, it serves any commit by its id.
        let config = "[uploadpack]\nallowAnySHA1InWant = true\n[receive]\nautogc = false\n[core]\nfsync = none\n";
        std::fs::File::options()
            .append(true)
            .open(server.bare().join("config"))
            .unwrap()
            .write_all(config.as_bytes())
            .unwrap();
        let weak = Arc::downgrade(&server);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(server) = weak.upgrade() else { return };
                std::thread::spawn(move || server.serve(stream));
            }
        });
        server
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("{}/{REPOSITORY}.git", self.address())
    }

    pub fn bare(&self) -> PathBuf {
        self.root.path().join(format!("{REPOSITORY}.git"))
    }

    /// Pushes the project's `main` here, and makes this its `origin`.
    pub fn adopt(&self, project: &Project) {
        project.git(&["remote", "add", "origin", &self.url()]);
        self.receive(project, "main");
    }

    /// Pushes as a person would, unseen by the log and the interceptor.
    pub fn receive(&self, project: &Project, refspec: &str) {
        project.git(&["push", "-q", "-f", self.bare().to_str().unwrap(), refspec]);
    }

    /// Runs git in the bare repository and answers its trimmed output.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=forge", "-c", "user.email=forge@example.com"];
        isolated("git", &self.bare()).args(identity).args(arguments).finish().expect_code(0).stdout.trim().to_owned()
    }

    pub fn branches(&self, prefix: &str) -> Vec<String> {
        let names = self.git(&["for-each-ref", "--format=%(refname:short)", "refs/heads"]);
        names.lines().filter(|name| name.starts_with(prefix)).map(str::to_owned).collect()
    }

    /// Installs a shell script as the `update` hook, which gets the ref, its old id and its new id.
    pub fn hook(&self, script: &str) {
        let path = self.bare().join("hooks/update");
        // Written by another process: an open descriptor that a parallel test inherits would make it unexecutable.
        let write = "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$2\" && chmod +x \"$2\"";
        isolated("sh", &self.bare()).args(["-c", write, "sh", script]).arg(path).finish().expect_code(0);
    }

    /// Only requests that carry a token are intercepted and logged; git's first try never does.
    pub fn intercept(
        &self,
        interceptor: impl Fn(&HttpRequest, &dyn Fn() -> HttpResponse) -> HttpResponse + Send + Sync + 'static,
    ) {
        *self.interceptor.lock().unwrap() = Some(Arc::new(interceptor));
    }

    pub fn stop_intercepting(&self) {
        *self.interceptor.lock().unwrap() = None;
    }

    /// The requests since the last call.
    pub fn take_log(&self) -> Vec<HttpRequest> {
        std::mem::take(&mut self.log.lock().unwrap())
    }

    fn serve(&self, mut stream: TcpStream) -> Option<()> {
        let request = read_request(&mut BufReader::new(&stream))?;
        let answer = || if request.is_git() { self.run_backend(&request) } else { (self.api)(self, &request) };
        let interceptor = self.interceptor.lock().unwrap().clone();
        let response = match request.token() {
            None => answer(),
            Some(_) => {
                self.log.lock().unwrap().push(request.clone());
                interceptor.map_or_else(answer, |interceptor| interceptor(&request, &answer))
            }
        };
        let headers: String = response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let (status, length) = (response.status, response.body.len());
        let head =
            format!("HTTP/1.1 {status} Status\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n");
        stream.write_all(&[head.as_bytes(), &response.body].concat()).ok()
    }

    fn run_backend(&self, request: &HttpRequest) -> HttpResponse {
        let is_push = request.path.ends_with("git-receive-pack") || request.query.contains("git-receive-pack");
        match request.token().as_deref() {
            Some(READ_TOKEN) if is_push => return HttpResponse::new(403, "Write access to repository not granted."),
            Some(READ_TOKEN | WRITE_TOKEN) => {}
            _ => return HttpResponse::new(401, "").with_header("WWW-Authenticate", "Basic realm=\"git\""),
        }
        let mut backend = isolated("git", self.root.path());
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", self.root.path()).envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REMOTE_USER", "token"),
            ("REQUEST_METHOD", &request.method),
            ("PATH_INFO", &request.path),
            ("QUERY_STRING", &request.query),
            ("CONTENT_TYPE", request.header("content-type").unwrap_or_default()),
            ("CONTENT_LENGTH", &request.body.len().to_string()),
            ("HTTP_CONTENT_ENCODING", request.header("content-encoding").unwrap_or_default()),
        ]);
        let mut child = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut input, body) = (child.stdin.take().unwrap(), request.body.clone());
        std::thread::spawn(move || input.write_all(&body));
        let output = child.wait_with_output().unwrap().stdout;
        let mut rest = &output[..];
        let mut headers = read_headers(&mut rest).unwrap_or_default();
        let status =
            headers.iter().find(|(name, _)| name == "status").map_or(200, |(_, text)| text[..3].parse().unwrap());
        headers.retain(|(name, _)| name == "content-type");
        HttpResponse { status, headers, body: rest.to_vec() }
    }
}

fn read_line(input: &mut impl BufRead) -> Option<String> {
    let mut line = String::new();
    input.read_line(&mut line).ok().filter(|length| *length > 0)?;
    Some(line.trim_end().to_owned())
}

fn read_headers(input: &mut impl BufRead) -> Option<Vec<(String, String)>> {
    let mut headers = Vec::new();
    while let Some((name, value)) = read_line(input)?.split_once(':') {
        headers.push((name.to_lowercase(), value.trim().to_owned()));
    }
    Some(headers)
}

fn read_request(input: &mut impl BufRead) -> Option<HttpRequest> {
    let line = read_line(input)?;
    let mut words = line.split(' ');
    let (method, target) = (words.next()?.to_owned(), words.next()?);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut request =
        HttpRequest { method, path: path.into(), query: query.into(), headers: read_headers(input)?, body: Vec::new() };
    if request.header("transfer-encoding").is_none() {
        let length = request.header("content-length").map_or(0, |length| length.parse().unwrap());
        input.take(length).read_to_end(&mut request.body).ok()?;
        return Some(request);
    }
    loop {
        let length = u64::from_str_radix(&read_line(input)?, 16).ok()?;
        input.take(length).read_to_end(&mut request.body).ok()?;
        read_line(input)?;
        if length == 0 {
            return Some(request);
        }
    }
}
