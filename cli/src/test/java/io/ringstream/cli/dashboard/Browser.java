package io.ringstream.cli.dashboard;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.core.JsonParser;
import io.ringstream.cli.console.Json;
import io.ringstream.cli.console.JsonObject;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Headless Chromium, through the few WebDriver calls that the tests need. It resolves no name but loopback's. */
final class Browser implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    // Defined by the WebDriver specification.
    private static final String ELEMENT_ID_MEMBER = "element-6066-11e4-a52e-4f735466cecf";
    private static final String ENTER_KEY = "\uE007";

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Process driver;
    private String session;

    Browser(Path directory) throws Exception {
        Path log = directory.resolve("chromedriver.log");
        driver = new ProcessBuilder("chromedriver", "--port=0")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            Matcher started = await().atMost(TIMEOUT)
                    .until(
                            () -> Pattern.compile("successfully on port (\\d+)\\.")
                                    .matcher(Files.readString(log)),
                            Matcher::find);
            session = "http://127.0.0.1:" + started.group(1) + "/session";
            session += "/" + findMember("sessionId", post("", createCapabilities()));
        } catch (Exception | AssertionError e) {
            stopDriver();
            throw e;
        }
    }

    static boolean isInstalled() {
        return findOnPath("chromium").isPresent() && findOnPath("chromedriver").isPresent();
    }

    void open(String url) throws Exception {
        post("/url", new JsonObject().put("url", url));
    }

    /** The value of a JavaScript expression, as text. */
    String evaluate(String expression, Object... arguments) throws Exception {
        return findMember(
                "value",
                post(
                        "/execute/sync",
                        new JsonObject()
                                .put("script", "return String(" + expression + ")")
                                .put("args", List.of(arguments))));
    }

    String getText(String selector) throws Exception {
        return evaluate("document.querySelector(arguments[0])?.innerText", selector);
    }

    void awaitText(String selector, String expected) {
        await().atMost(TIMEOUT).untilAsserted(() -> {
            String text = getText(selector);
            if (!text.contains(expected)) {
                throw new AssertionError("No '" + expected + "' in " + selector + ": " + text + "\n" + readConsole());
            }
        });
    }

    int countElements(String selector) throws Exception {
        return Integer.parseInt(evaluate("document.querySelectorAll(arguments[0]).length", selector));
    }

    /** Sets a field as a user would. */
    void setValue(String selector, String value) throws Exception {
        evaluate(
                "['input', 'change'].map(kind => Object.assign(document.querySelector(arguments[0]),"
                        + " {value: arguments[1]}).dispatchEvent(new Event(kind)))",
                selector,
                value);
    }

    /** Clicks with the mouse, which fails if the element is hidden or covered. */
    void click(String selector) throws Exception {
        post("/element/" + findElement(selector) + "/click", new JsonObject());
    }

    void pressEnter(String selector) throws Exception {
        post("/element/" + findElement(selector) + "/value", new JsonObject().put("text", ENTER_KEY));
    }

    void setColourScheme(String colourScheme) throws Exception {
        JsonObject feature =
                new JsonObject().put("name", "prefers-color-scheme").put("value", colourScheme);
        callDevTools("Emulation.setEmulatedMedia", new JsonObject().put("features", List.of(feature)));
    }

    void resize(int width, int height) throws Exception {
        callDevTools(
                "Emulation.setDeviceMetricsOverride",
                new JsonObject()
                        .put("width", width)
                        .put("height", height)
                        .put("deviceScaleFactor", 1)
                        .put("mobile", false));
    }

    void saveScreenshot(Path file) throws Exception {
        Files.createDirectories(file.getParent());
        Files.write(
                file,
                Base64.getDecoder()
                        .decode(findMember("data", callDevTools("Page.captureScreenshot", new JsonObject()))));
    }

    /** The errors and policy violations since the last call, as JSON. */
    String readConsole() throws Exception {
        return post("/se/log", new JsonObject().put("type", "browser"));
    }

    @Override
    public void close() throws Exception {
        try {
            send(HttpRequest.newBuilder(URI.create(session)).DELETE());
        } finally {
            stopDriver();
        }
    }

    private String findElement(String selector) throws Exception {
        return findMember(
                ELEMENT_ID_MEMBER,
                post("/element", new JsonObject().put("using", "css selector").put("value", selector)));
    }

    private void stopDriver() {
        driver.descendants().forEach(ProcessHandle::destroy);
        driver.destroy();
    }

    private static JsonObject createCapabilities() {
        List<String> flags = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-dev-shm-usage",
                "--disable-background-networking",
                "--disable-component-update",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"));
        if (System.getProperty("user.name").equals("root")) {
            flags.add("--no-sandbox"); // Chromium does not start as root with it.
        }
        JsonObject options = new JsonObject()
                .put("binary", findOnPath("chromium").orElseThrow().toString())
                .put("args", flags);
        return new JsonObject()
                .put(
                        "capabilities",
                        new JsonObject().put("alwaysMatch", new JsonObject().put("goog:chromeOptions", options)));
    }

    private static Optional<Path> findOnPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(directory -> Path.of(directory, program))
                .filter(Files::isExecutable)
                .findFirst();
    }

    private String callDevTools(String command, JsonObject parameters) throws Exception {
        return post("/goog/cdp/execute", new JsonObject().put("cmd", command).put("params", parameters));
    }

    private String post(String path, JsonObject body) throws Exception {
        var json = new StringWriter();
        Json.printLine(new PrintWriter(json), body);
        return send(HttpRequest.newBuilder(URI.create(session + path))
                .POST(HttpRequest.BodyPublishers.ofString(json.toString())));
    }

    private String send(HttpRequest.Builder request) throws Exception {
        var response = http.send(request.timeout(TIMEOUT).build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() != 200) {
            throw new IOException(response.body());
        }
        return response.body();
    }

    /** The first member with this name, at any depth. */
    private static String findMember(String name, String json) throws IOException {
        try (JsonParser parser = Json.FACTORY.createParser(json)) {
            while (parser.nextToken() != null) {
                if (name.equals(parser.currentName())) {
                    return parser.nextTextValue();
                }
            }
        }
        throw new IOException("No " + name + " in " + json);
    }
}
