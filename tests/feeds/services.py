"""A loopback server that stands in for every service, and made-up replies for it to give."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

SERVICES = ("pubmed", "pubmed_updates", "europepmc", "openalex", "crossref", "clinicaltrials", "biorxiv", "arxiv")


class Request(NamedTuple):
    path: str
    fields: dict
    headers: dict


class Reply(NamedTuple):
    body: object = b""
    status: int = 200
    headers: tuple = ()
    halfway: object = None
    """Called when half of the body has been sent. The connection then drops."""


class Services(ThreadingHTTPServer):
    """`on(prefix, ...)` gives the replies in turn and repeats the last. Each may be a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.routes = [], {}
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def on(self, prefix, *replies):
        self.routes[prefix] = list(replies)

    def asked(self, prefix=""):
        return [request for request in self.requests if request.path.startswith(prefix)]

    def answer(self, request):
        self.requests.append(request)
        prefix = max((it for it in self.routes if request.path.startswith(it)), key=len, default=None)
        replies = self.routes.get(prefix, [Reply(b"<html>Not Found</html>", 404)])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        reply = self.server.answer(Request(unquote(url.path), dict(parse_qsl(url.query or form)), dict(self.headers)))
        body = as_bytes(reply.body)
        self.send_response(reply.status)
        for name, value in (*reply.headers, ("Content-Length", len(body))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.halfway else body)
        if reply.halfway:
            reply.halfway()

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


def as_bytes(body):
    if hasattr(body, "read_bytes"):
        return body.read_bytes()
    return body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()


def title(number):
    return f"Made-up study {number}"


def europepmc(numbers, total=None, cursor=None, **extra):
    results = [{"source": "MED", "id": str(n), "pmid": str(n), "title": title(n), **extra} for n in numbers]
    reply = {"hitCount": len(results) if total is None else total, "resultList": {"result": results}, **extra}
    return reply | ({"nextCursorMark": cursor} if cursor else {})


def biorxiv(numbers, total):
    rows = [{"doi": f"10.1101/{n}", "title": title(n), "server": "bioRxiv"} for n in numbers]
    return {"messages": [{"status": "ok", "total": str(total)}], "collection": rows}


def esearch(pmids, total=None, **extra):
    count = len(pmids) if total is None else total
    return {"esearchresult": {"count": str(count), "idlist": list(map(str, pmids)), **extra}}


def trials(numbers, total=None, token=None):
    names = ({"nctId": n if isinstance(n, str) else f"NCT09{n:06}", "briefTitle": title(n)} for n in numbers)
    reply = {"studies": [{"protocolSection": {"identificationModule": name}} for name in names]}
    return reply | ({} if total is None else {"totalCount": total}) | ({"nextPageToken": token} if token else {})


def article(pmid, name=None, abstract="", more="", doi=""):
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID>"
        f'<Article><ArticleTitle>{name or title(pmid)}</ArticleTitle><ELocationID EIdType="doi">{doi}</ELocationID>'
        f"<Abstract><AbstractText>{abstract}</AbstractText></Abstract></Article>"
        f"{more}</MedlineCitation></PubmedArticle>"
    )


def efetch(*articles):
    return f"<PubmedArticleSet>{''.join(articles)}</PubmedArticleSet>"


def work(number, name, abstract="", pmid=None, **fields):
    index = {}
    for place, word in enumerate(abstract.split()):
        index.setdefault(word, []).append(place)
    ids = {"pmid": f"https://pubmed.ncbi.nlm.nih.gov/{pmid}"} if pmid else {}
    return {
        "id": f"https://openalex.org/W{number}",
        "title": name,
        "abstract_inverted_index": index,
        "ids": ids,
    } | fields


def openalex(*works):
    return {"meta": {"count": len(works), "next_cursor": None}, "results": works}
