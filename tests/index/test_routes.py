import random
import re

import pytest

from relay.index import routes, syntax

CASES = {
    "flask.py": (
        """bp = Blueprint("users", __name__, url_prefix="/users")
@bp.route("/<int:id>", methods=["GET", "POST"])
def show(id): ...
@app.route('/')
def home(): ...
# @app.route("/commented")
@mock.patch("os.path")
def test():
    '''@app.get("/in-a-docstring")'''
""",
        {("GET /users/<int:id>", 2), ("POST /users/<int:id>", 2), ("GET /", 4)},
    ),
    "fastapi.py": (
        """router = APIRouter(
    dependencies=[Depends(auth)], prefix="/items")
@router.get("")
async def every(): ...
@router.delete(
    "/{id}", status_code=204)
async def drop(): ...
""",
        {("GET /items", 3), ("DELETE /items/{id}", 5)},
    ),
    "urls.py": (
        """urlpatterns = [
    path("", views.home),
    re_path(r"^posts/(?P<id>\\d+)/$", views.post),
    path("api/", include([path("ping/", views.ping)])),
]
""",
        {("ANY /", 2), ("ANY /posts/(?P<id>\\d+)/", 3), ("ANY /api/", 4), ("ANY /api/ping/", 4)},
    ),
    "express.ts": (
        """router.post("/login", limit, async (req, res) => {});
app.use("/v1", router);
app.route("/book")
  .get(show)
  .put(save);
axios.post("/login", body);
const user = await api.post("/users", { name });
cache.get("/key");
// app.get("/old", old);
""",
        {("POST /v1/login", 1), ("GET /book", 4), ("PUT /book", 5)},
    ),
    "server.go": (
        """package main
func main() {
	mux.HandleFunc("GET /items/{id}", show)
	http.Handle("/static/", files)
	v1 := r.Group("/v1")
	admin := v1.Group("/admin", auth)
	admin.DELETE("/users/:id", drop)
	v1.GET("", index)
	client.Get("/remote")
}
""",
        {("GET /items/{id}", 3), ("ANY /static/", 4), ("DELETE /v1/admin/users/:id", 7), ("GET /v1", 8)},
    ),
    "Pets.java": (
        """@RestController @RequestMapping("/pets")
class Pets {
  @GetMapping List<Pet> all() {}
  @PutMapping(produces = "text/plain", path = {"/{id}", "/by/{id}"}) void put() {}
  @RequestMapping(value = "/old", method = RequestMethod.POST) void old() {}
}
""",
        {("GET /pets", 3), ("PUT /pets/{id}", 4), ("PUT /pets/by/{id}", 4), ("POST /pets/old", 5)},
    ),
    "routes.rb": (
        """Rails.application.routes.draw do
  root "home#index"
  get "about" => "pages#about"
  namespace :admin do
    resources :categories, only: %i[index show] do
      post :publish, on: :member
      collection { get :search }
      resource :cover, only: :destroy
    end
  end
  scope module: :api do
    match "/hook", to: "hooks#take", via: [:post, :put]
  end
end
""",
        {
            *[
                ("GET /", 2),
                ("GET /about", 3),
                ("GET /admin/categories", 5),
                ("GET /admin/categories/:id", 5),
            ],
            *[("POST /admin/categories/:id/publish", 6), ("GET /admin/categories/search", 7)],
            *[("DELETE /admin/categories/:category_id/cover", 8), ("POST /hook", 12), ("PUT /hook", 12)],
        },
    ),
}


@pytest.mark.parametrize("path", CASES)
def test_routes(path):
    source, expected = CASES[path]
    found = routes.find(syntax.parse(path, source.encode()), source.encode())
    assert {(route.name, route.line) for route in found} == expected


GO = "package main\nfunc main() {\n%s\n}"
JAVA = '@RequestMapping("/pets") class Pets { %s void one() {} }'
RAILS = "Rails.application.routes.draw do\n%s\nend"
ROUTER = (
    'r = APIRouter(dependencies=[Depends(role("admin"))], prefix="/users")\n@r.get("/me")\ndef me(): ...\n'
)


@pytest.mark.parametrize(
    ("ending", "source", "expected"),
    [
        ("py", ROUTER, "GET /users/me"),
        ("py", ROUTER + 'app.include_router(r, tags=["a"], prefix="/v1")', "GET /v1/users/me"),
        ("py", ROUTER + 'app.register_blueprint(r, url_prefix="/v1")', "GET /v1/me"),
        ("py", '@app.get("/v" + VERSION)\ndef f(): ...', ""),
        ("py", 'urlpatterns = [path("a/" + B + "/c", view)]', ""),
        ("js", 'app.use("/api", cors(), auth, router);\nrouter.get("/me", show);', "GET /api/me"),
        ("js", 'clientRouter.get("/clients", list);', "GET /clients"),
        ("js", 'request(server).get("/clients", () => {});', ""),
        ("js", 'app.get(`/${version}/x`, f);\napp.get("/v" + n + "/x", f);', ""),
        ("go", GO % 'client.Post("/remote", "application/json", body)', ""),
        ("go", GO % 'r.Group("/v1").GET("/me", show)', "GET /v1/me"),
        ("go", GO % 's.admin = r.Group("/admin")\ns.admin.GET("/me", show)', "GET /admin/me"),
        ("java", JAVA % '@GetMapping(value = Paths.ONE, produces = "text/plain")', ""),
        ("java", JAVA % '@GetMapping("/one/" + ID)', ""),
        ("java", JAVA % '@RequestMapping(value = "/old", method = POST)', "POST /pets/old"),
        ("rb", RAILS % "resources :statuses, only: [] do\nget :feed\nend", "GET /statuses/:status_id/feed"),
        ("rb", RAILS % "resources :photos, :videos, only: :index", "GET /photos, GET /videos"),
        (
            "rb",
            RAILS % "resources :posts, param: :slug, only: %i(show edit)",
            "GET /posts/:slug, GET /posts/:slug/edit",
        ),
        ("rb", RAILS % 'scope path: "/:team/v1.0" do\nget "up"\nend', "GET /:team/v1.0/up"),
        ("rb", RAILS % 'namespace :admin, path: "" do\nget "up"\nend', "GET /up"),
        ("rb", RAILS % "concern :liked do\nresources :likes\nend", ""),
        ("rb", RAILS % 'get path\nget "/#{page}"\nconstraints(->(r) { r.session.delete("k") })', ""),
        ("js", 'app.get(["/a", `/${b}`, /c/, "/d"], show)', "GET /a, GET /d"),
        ("js", 'app.route(["/a", "/b"]).post(save)', "POST /a, POST /b"),
        ("js", 'app.get<Params>("/a", show)', ""),
        ("js", 'cache.get(["a", "b"], done)', ""),
        ("go", GO % 'r.Handle("GET", "/a", h)\nr.Handle(http.MethodPut, "/b", h)', "GET /a, PUT /b"),
    ],
)
def test_a_route_has_its_whole_path_or_is_not_found(ending, source, expected):
    found = routes.find(syntax.parse(f"a.{ending}", source.encode()), source.encode())
    assert ", ".join(route.name for route in found) == expected


@pytest.mark.parametrize("path", CASES)
def test_half_written_code_gives_routes_on_its_own_lines(path):
    chance = random.Random(path)
    extras = ["<T>", "[", "]", "(", ")", "...", "?.", "new ", "/* x */", "\n", '"', ",", "{", "}", "await "]
    for _ in range(300):
        pieces = re.findall(r"\w+|\W", CASES[path][0])
        for _ in range(chance.randint(1, 8)):
            place = chance.randrange(len(pieces))
            pieces[place] = chance.choice(["", chance.choice(extras) + pieces[place]])
        source = "".join(pieces).encode()
        for route in routes.find(syntax.parse(path, source), source):
            assert 1 <= route.line <= route.end_line <= source.count(b"\n") + 1


def test_the_limit_counts_routes_and_not_declarations():
    source = (RAILS % ("resources :photos\n" * 300)).encode()
    assert len(routes.find(syntax.parse("routes.rb", source), source)) == 2_000


def test_next_routes_come_from_paths_inside_a_next_application_only(box):
    page = "export default function Page() {}\n"
    box.repo(
        files={
            "web/next.config.js": "module.exports = {};\n",
            "web/src/app/(shop)/items/[id]/page.tsx": page,
            "web/src/app/api/cart/route.ts": "\nexport async function POST() {}\n",
            "web/pages/index.tsx": page,
            "web/pages/_app.tsx": page,
            "web/pages/api/ping.ts": page,
            "admin/pages/users.tsx": page,
        }
    )
    found = {(each["name"], each["line"]) for each in box.json("symbols") if each["kind"] == "route"}
    assert found == {("GET /items/[id]", 1), ("POST /api/cart", 2), ("GET /", 1), ("ANY /api/ping", 1)}
    assert [each["path"] for each in box.json("symbols", "/api/cart")] == ["web/src/app/api/cart/route.ts"]
