package io.ringstream.cli.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.ringstream.cli.console.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves the page's files and the latest report. No request reaches the cluster. */
final class PageServer implements AutoCloseable {
    private static final String ADDRESS = "127.0.0.1";
    private static final int THREAD_COUNT = 8;

    /** The accepted Host headers, which prevent DNS rebinding. Any port is accepted, because a tunnel may change it. */
    private static final Pattern LOOPBACK_HOST =
            Pattern.compile("(localhost|127\\.0\\.0\\.1|\\[::1])(:\\d{1,5})?", Pattern.CASE_INSENSITIVE);

    private static final String CONTENT_SECURITY_POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
                    + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
                    + " require-trusted-types-for 'script'; trusted-types 'none'";

    /** The paths that may be served from this package's resources, which also hold its class files. */
    private static final Pattern RESOURCE_PATH = Pattern.compile("/[a-z]+\\.([a-z]+)");

    private static final Map<String, String> CONTENT_TYPES =
            Map.of("html", "text/html", "css", "text/css", "svg", "image/svg+xml", "js", "text/javascript");

    private final HttpServer server;
    private final ExecutorService executor = Executors.newFixedThreadPool(THREAD_COUNT);
    private final Supplier<byte[]> reportSupplier;

    PageServer(int port, Supplier<byte[]> reportSupplier) {
        this.reportSupplier = reportSupplier;
        try {
            server = HttpServer.create(
                    new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port), 0);
        } catch (IOException e) {
            throw new CommandException(
                    "Cannot listen on " + ADDRESS + ":" + port + ": " + e.getMessage() + "; choose another --port", e);
        }
        server.createContext("/", this::handleRequest);
        server.setExecutor(executor);
        server.start();
    }

    String getUrl() {
        return "http://" + ADDRESS + ":" + server.getAddress().getPort() + "/";
    }

    private void handleRequest(HttpExchange exchange) throws IOException {
        try (exchange) {
            List<String> hosts = exchange.getRequestHeaders().getOrDefault("Host", List.of());
            String path = exchange.getRequestURI().getPath().replaceFirst("^/$", "/index.html");
            if (hosts.size() != 1 || !LOOPBACK_HOST.matcher(hosts.getFirst()).matches()) {
                sendError(exchange, 403, "This page answers only to localhost and 127.0.0.1.");
            } else if (!List.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
                exchange.getResponseHeaders().set("Allow", "GET, HEAD");
                sendError(exchange, 405, "This page is read-only.");
            } else if (path.equals("/report.json")) {
                sendResponse(exchange, 200, "application/json", reportSupplier.get());
            } else {
                sendResource(exchange, path);
            }
        }
    }

    private static void sendResource(HttpExchange exchange, String path) throws IOException {
        Matcher matcher = RESOURCE_PATH.matcher(path);
        String type = matcher.matches() ? CONTENT_TYPES.get(matcher.group(1)) : null;
        try (InputStream resource = type == null ? null : PageServer.class.getResourceAsStream(path.substring(1))) {
            if (type == null || resource == null) {
                sendError(exchange, 404, "There is no such page.");
            } else {
                sendResponse(exchange, 200, type, resource.readAllBytes());
            }
        }
    }

    private static void sendError(HttpExchange exchange, int status, String reason) throws IOException {
        sendResponse(exchange, status, "text/plain", (reason + "\n").getBytes(UTF_8));
    }

    private static void sendResponse(HttpExchange exchange, int status, String type, byte[] body) throws IOException {
        Headers headers = exchange.getResponseHeaders();
        headers.set("Content-Type", type + "; charset=utf-8");
        headers.set("Content-Security-Policy", CONTENT_SECURITY_POLICY);
        headers.set("X-Content-Type-Options", "nosniff");
        headers.set("Cross-Origin-Resource-Policy", "same-origin");
        headers.set("Cache-Control", "no-store");
        if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.sendResponseHeaders(status, -1);
        } else {
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
        executor.shutdownNow();
    }
}
