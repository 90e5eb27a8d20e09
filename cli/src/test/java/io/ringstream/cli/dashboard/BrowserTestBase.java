package io.ringstream.cli.dashboard;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs one browser for a test class. Screenshots are written to {@code target/screenshots}. */
@Timeout(180)
abstract class BrowserTestBase {
    static final String CONDITION = "io.ringstream.cli.dashboard.Browser#isInstalled";
    static final String DISABLED_REASON =
            "chromium and chromedriver are not on PATH; on Debian, install chromium and chromium-driver";

    static Browser browser;

    @BeforeAll
    static void startBrowser(@TempDir Path directory) throws Exception {
        browser = new Browser(directory);
    }

    @AfterAll
    static void stopBrowser() throws Exception {
        browser.close();
    }

    @BeforeEach
    void resetBrowser() throws Exception {
        browser.open("about:blank");
        browser.resize(1440, 1100);
        browser.setColourScheme("light");
        browser.readConsole();
    }

    static void assertNoConsoleErrors() throws Exception {
        assertEquals("{\"value\":[]}", browser.readConsole());
    }

    static void saveScreenshot(String name) throws Exception {
        browser.saveScreenshot(Path.of("target", "screenshots", name + ".png"));
    }
}
