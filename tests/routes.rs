//! Routes get their full mounted path, in each framework.

use crate::support::Repo;

/// Each serves `GET /api/orders/{id}`, and nothing else.
const FRAMEWORKS: [(&str, &str); 24] = [
    (
        "express",
        "--- src/orders.js\nimport { Router } from 'express';\nexport const orders = Router();\norders.route('/:id').get((q, s) => s.end());\n\
      --- src/api.js\nconst express = require('express');\nconst { orders } = require('./orders.js');\nconst api = express.Router();\napi.use('/orders', auth, orders);\nmodule.exports = api;\n\
      --- src/app.js\nimport express from 'express';\nimport axios from 'axios';\nconst seen = new Map();\nseen.get('/not/a/route', 1);\naxios.get('/nor/this', config);\nexpress().use('/api', require('./api.js'));",
    ),
    (
        "express factory",
        "--- orders.js\nimport express from 'express';\nexport function routes(db) {\n  const r = express.Router();\n  r.get('/:id', show);\n  return r;\n}\n\
      --- app.js\nimport express from 'express';\nimport { routes } from './orders.js';\nconst app = express();\napp.use('/api/orders', routes(db));",
    ),
    (
        "fastify",
        "--- orders.js\nmodule.exports = async function (fastify) {\n  fastify.route({ method: 'GET', url: '/:id', handler });\n};\n\
      --- app.js\nconst app = require('fastify')();\napp.register(async (api) => {\n  api.register(require('./orders'), { prefix: '/orders' });\n}, { prefix: '/api' });",
    ),
    (
        "hono",
        "--- orders.ts\nimport { Hono } from 'hono'\nexport default new Hono().get('/:id{[0-9]+}', (c) => c.json({}))\n\
      --- app.ts\nimport { Hono } from 'hono'\nimport orders from './orders'\nconst app = new Hono().basePath('/api')\napp.route('/orders', orders)",
    ),
    (
        "nest",
        "--- src/orders/orders.controller.ts\nimport { Controller, Get } from '@nestjs/common'\n@Controller('orders')\nexport class Orders {\n  @Get(':id')\n  show() {}\n}\n\
      --- src/main.ts\napp.setGlobalPrefix('api')",
    ),
    (
        "next",
        "--- package.json\n{\"dependencies\": {\"next\": \"15\"}}\n--- src/app/(shop)/api/orders/[id]/route.ts\nexport async function GET() {}",
    ),
    (
        "fastapi",
        "--- app/orders.py\nfrom fastapi import APIRouter\nrouter = APIRouter(prefix='/orders')\n\n@router.get('/{id}')\ndef show(id): ...\n--- app/__init__.py\n# app\n\
      --- app/main.py\nfrom fastapi import FastAPI\nfrom . import orders\napp = FastAPI()\napp.include_router(orders.router, prefix='/api')",
    ),
    (
        "flask",
        "--- orders.py\nfrom flask import Blueprint\nbp = Blueprint('o', __name__, url_prefix='/old')\n\n@bp.route('/<int:id>')\ndef show(id): ...\n\
      --- app.py\nfrom flask import Flask\nfrom orders import bp\n\ndef create():\n    app = Flask(__name__)\n    app.register_blueprint(bp, url_prefix='/api/orders')",
    ),
    (
        "django",
        "--- orders/urls.py\nfrom django.urls import path\nurlpatterns = [path('<int:id>/', views.show)]\n\
      --- site/urls.py\nfrom django.urls import include, path\nurlpatterns = [path('admin/', admin.site.urls), path('api/', include([path('orders/', include('orders.urls'))]))]",
    ),
    (
        "django, with a list of the same file",
        "--- site/urls.py\nfrom django.urls import include, path\norder_urls = [\n    path('<int:id>/', views.show),\n]\n\n\
      api_urls: list = [path('orders/', include(order_urls))]\nurlpatterns = [path('api/', include(api_urls))]",
    ),
    (
        "django, with a list of another file",
        "--- orders/urls.py\nfrom django.urls import path\norder_urls = [path('<int:id>/', views.show)]\n\
      --- site/urls.py\nfrom django.urls import include, path\nfrom orders.urls import order_urls\n\
      own = [path('api/orders/', include(order_urls))]\nurlpatterns = own + []",
    ),
    (
        "django, with applications' names",
        "--- orders/urls.py\nfrom django.urls import path\nurlpatterns = [path('<int:id>/', views.show)]\n\
      --- site/urls.py\nfrom django.urls import include, path\napi_urls = [path('orders/', include(('orders.urls', 'orders')))]\n\
      urlpatterns = [path('api/', include((api_urls, 'api'), namespace='v1'))]",
    ),
    (
        "net/http",
        "--- main.go\npackage main\nimport \"net/http\"\nfunc main() {\n\tapi := http.NewServeMux()\n\tapi.HandleFunc(\"GET /orders/{id}\", show)\n\
      \tmux := http.NewServeMux()\n\tmux.Handle(\"/api/\", http.StripPrefix(\"/api\", api))\n\thttp.Get(\"/not\")\n}",
    ),
    (
        "default mux",
        "--- main.go\npackage main\nimport \"net/http\"\nfunc main() {\n\thttp.HandleFunc(\"GET /api/orders/{id}\", show)\n}",
    ),
    (
        "gin",
        "--- go.mod\nmodule x\n--- orders/routes.go\npackage orders\nimport \"github.com/gin-gonic/gin\"\nfunc Register(g *gin.RouterGroup) {\n\tg.Group(\"/orders\").GET(\"/:id\", show)\n}\n\
      --- main.go\npackage main\nimport (\n\t\"github.com/gin-gonic/gin\"\n\t\"x/orders\"\n)\nfunc main() {\n\tr := gin.Default()\n\tapi := r.Group(\"/api\")\n\torders.Register(api)\n}",
    ),
    (
        "chi",
        "--- orders.go\npackage main\nimport \"github.com/go-chi/chi/v5\"\nfunc orders() chi.Router {\n\tr := chi.NewRouter()\n\tr.With(auth).Get(\"/{id}\", show)\n\treturn r\n}\n\
      --- main.go\npackage main\nimport \"github.com/go-chi/chi/v5\"\nfunc main() {\n\tr := chi.NewRouter()\n\tr.Route(\"/api\", func(r chi.Router) {\n\t\tr.Mount(\"/orders\", orders())\n\t})\n}",
    ),
    (
        "axum",
        "--- Cargo.toml\n[package]\nname = \"x\"\n--- src/orders.rs\nuse axum::{Router, routing::get};\npub fn routes() -> Router {\n    Router::new().route(\"/{id}\", get(show))\n}\n\
      --- src/main.rs\nmod orders;\nuse axum::Router;\nfn main() {\n    let api = Router::new().nest(\"/orders\", orders::routes());\n    let app = Router::new().nest(\"/api\", api);\n}",
    ),
    (
        "actix macro",
        "--- Cargo.toml\n[package]\nname = \"x\"\n--- src/orders.rs\nuse actix_web::get;\n#[get(\"/orders/{id}\")]\npub async fn show() {}\n\
      --- src/main.rs\nmod orders;\nuse actix_web::{App, web};\nfn main() {\n    HttpServer::new(|| App::new().service(web::scope(\"/api\").service(orders::show)));\n}",
    ),
    (
        "actix resource",
        "--- src/main.rs\nuse actix_web::{App, web};\nfn config(cfg: &mut web::ServiceConfig) {\n    cfg.service(web::resource(\"/orders/{id}\").route(web::get().to(show)));\n}\n\
      fn main() {\n    App::new().service(web::scope(\"/api\").configure(config));\n}",
    ),
    (
        "imported app",
        "--- app.js\nimport express from 'express';\nexport const app = express();\n--- orders.js\nimport { app } from './app.js';\napp.get('/api/orders/:id', show);",
    ),
    (
        "fastify hooks",
        "--- app.ts\nimport Fastify from 'fastify'\nconst app = Fastify()\napp.get<{ Params: P }>('/api/orders/:id', { schema }, async () => ({}))",
    ),
    (
        "flask rule",
        "--- app.py\nfrom flask import Flask\napp = Flask(__name__)\napp.add_url_rule('/api/orders/<id>', view_func=show, methods=['GET'])",
    ),
    (
        "spring",
        "--- src/main/java/shop/Orders.java\npackage shop;\nimport org.springframework.web.bind.annotation.*;\n@RestController\n@RequestMapping(path = \"/api/orders\")\n\
      class Orders {\n  @RequestMapping(value = \"/{id}\", method = RequestMethod.GET)\n  String show() { return \"\"; }\n}",
    ),
    (
        "jax-rs",
        "--- src/main/java/shop/Orders.java\npackage shop;\nimport jakarta.ws.rs.*;\n@Path(\"api/orders\")\n\
      public class Orders {\n  @GET\n  @Path(\"{id: [0-9]+}\")\n  public String show() { return \"\"; }\n}",
    ),
];

#[test]
fn a_route_has_its_full_path() {
    let wrong = FRAMEWORKS.iter().filter_map(|(name, files)| {
        let routes = Repo::with(files).report("check").symbols("route");
        let method = if name.starts_with("django") { "ANY" } else { "GET" };
        (routes != [format!("added {method} /api/orders/{{id}}")]).then(|| format!("{name}: {routes:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_route_added_later_is_found_under_a_mount_that_did_not_change() {
    let files = FRAMEWORKS[0].1;
    let orders = files.split("--- src/api.js").next().unwrap();
    let report = Repo::with(files).check("feat: cancel", &format!("{orders}orders.delete('/:id', cancel);"));
    assert_eq!(report.symbols("route"), ["added DELETE /api/orders/{id}"]);
}

#[test]
fn a_new_prefix_moves_the_routes_of_other_files() {
    let files = FRAMEWORKS[0].1;
    let repo =
        Repo::with(&format!("{files}\n--- test/app.test.js\ntest('order', () => fetch(`${{base}}/api/orders/7`));"));
    let app = format!("--- src/app.js{}", files.split("--- src/app.js").nth(1).unwrap());
    let report = repo.check("feat: version the API", &app.replace("'/api'", "'/v2'"));
    assert_eq!(report.symbols("route"), ["renamed GET /v2/orders/{id}"]);
    report.has("STALE_TEST", "path=test/app.test.js");
}
