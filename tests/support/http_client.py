"""An HTTP and WebSocket client with cookies, for a real `serve` process."""

from http.cookiejar import CookieJar
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener


class HttpClient:
    def __init__(self, site):
        self.site = site
        self.cookies = CookieJar()
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))

    @property
    def cookie_header(self):
        return {"Cookie": "; ".join(f"{cookie.name}={cookie.value}" for cookie in self.cookies)}

    def get(self, path):
        with self.opener.open(self.site.url + path) as response:
            return response.read().decode()

    def fetch_csrf_field(self):
        self.get("/account/sign-in/")
        [token] = [cookie.value for cookie in self.cookies if cookie.name == "csrftoken"]
        return {"csrfmiddlewaretoken": token}

    def post(self, path, **fields):
        """Submit a form with its CSRF token, and return the path after redirects."""
        form = urlencode({**self.fetch_csrf_field(), **fields}).encode()
        with self.opener.open(self.site.url + path, form) as response:
            return urlsplit(response.url).path

    def sign_in(self, name, password):
        return self.post("/account/sign-in/", username=name, password=password) == "/"

    def generations(self, run_id):
        return self.get(f"/runs/{run_id}/generations.csv").splitlines()[1:]

    def socket(self, path):
        return self.site.socket(path, additional_headers=self.cookie_header)
