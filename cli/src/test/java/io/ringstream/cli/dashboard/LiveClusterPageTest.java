package io.ringstream.cli.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/** The page in a real browser, on real Redis servers. */
@EnabledIf(value = BrowserTestBase.CONDITION, disabledReason = BrowserTestBase.DISABLED_REASON)
class LiveClusterPageTest extends BrowserTestBase {
    private static final String STREAM = "<img src=x onerror=\"document.title='x'\">é";
    private static final String GROUP = "</td><script>document.title='x'</script>&amp;";
    private static final String ZONE = "<b>\"eu'</b>";

    @Test
    void followsAClusterFromCreationToOutageAndKeepsNamesAsText() throws Exception {
        try (RedisServers servers = RedisServers.start(3);
                Dashboard dashboard = startDashboard(servers)) {
            browser.open(dashboard.getUrl());
            browser.awaitText("#problems", "there is no cluster");

            try (Ringstream client = Ringstream.connect(servers.uris())) {
                client.nodes().add(servers.get(0).uri(), 1, ZONE);
                RecordStream stream =
                        client.stream(STREAM, StreamOptions.defaults().withPartitions(12));
                stream.group(GROUP).create();
                for (int i = 0; i < 37; i++) {
                    stream.add("key" + i, Map.of("item", "tea"));
                }
                browser.awaitText("#groups", GROUP + "\t" + STREAM + "\tno consumer\t0\t37");
                browser.awaitText("#summary", "Healthy");
                browser.awaitText("#nodes", ZONE);
                browser.awaitText("#agents", client.gossipAddress());
                browser.awaitText("#agents", "in sync");
                assertEquals(12, browser.countElements("#ring .partition"));
                assertEquals(STREAM, browser.evaluate("document.getElementById('stream').value"));

                stream.group(GROUP).subscribe(record -> {
                    if (record.key().equals("key7")) {
                        throw new IllegalStateException("no such customer");
                    }
                });
                servers.get(2).kill();
                String stall = "group '" + GROUP + "' of stream '" + STREAM + "' is stalled";
                browser.awaitText("#changes", "Node " + servers.get(2).address() + " is down");
                browser.awaitText("#changes", stall);
                browser.awaitText("#problems", stall);
                browser.awaitText("#groups", "1 stalled\t1\t1");
                browser.awaitText("#summary", "Degraded");
                assertEquals(0, browser.countElements("#summary img, main img, body script, body b"));
                saveScreenshot("degraded");
            }

            servers.forEach(RedisServer::kill);
            browser.awaitText("#summary", "Unreachable");
            browser.awaitText("#problems", servers.get(0).address());
            browser.awaitText("#groups", "unknown\tunknown\tunknown");
            assertEquals(12, browser.countElements("#ring .partition"));
            assertFalse(browser.getText("#agents").contains("No agent"));
            saveScreenshot("unreachable");
            assertNoConsoleErrors();
        }
        browser.awaitText("#summary", "Out of date");
    }

    @Test
    void headerNamesMissingAgentFullNodeAndPausedMajority() throws Exception {
        try (RedisServers servers = RedisServers.start(3)) {
            Ringstream.connect(servers.uris()).close();
            try (Dashboard dashboard = startDashboard(servers)) {
                browser.open(dashboard.getUrl());
                browser.awaitText("#summary .headline", "no agent is running");

                try (Ringstream _ = Ringstream.connect(servers.uris())) {
                    browser.awaitText("#summary", "Healthy");

                    RedisServer node = servers.get(0);
                    node.call("SETRANGE", "filler", "50000000", "x");
                    long usedBytes = Long.parseLong(
                            node.call("INFO", "memory").replaceFirst("(?s).*used_memory:(\\d+).*", "$1"));
                    node.call("CONFIG", "SET", "maxmemory", String.valueOf(usedBytes * 100 / 95));
                    browser.awaitText("#summary .headline", node.address() + " uses 9");
                    node.call("CONFIG", "SET", "maxmemory", "0");
                    browser.awaitText("#summary", "Healthy");

                    awaitFreshSample(dashboard);
                    servers.get(1).freeze();
                    servers.get(2).freeze();
                    try {
                        // The sample that would show the paused nodes is itself waiting for them.
                        browser.awaitText("#summary .headline", "the cluster has not responded for");
                        saveScreenshot("not-responding");
                        browser.awaitText("#summary .headline", "there is no majority");
                        saveScreenshot("no-majority");
                    } finally {
                        servers.get(1).thaw();
                        servers.get(2).thaw();
                    }
                }
                assertNoConsoleErrors();
            }
        }
    }

    /** Returns early in the delay between two samples, so that the next sample starts after the caller's fault. */
    private static void awaitFreshSample(Dashboard dashboard) {
        await().atMost(Duration.ofSeconds(60)).until(() -> {
            try (InputStream response =
                    URI.create(dashboard.getUrl() + "report.json").toURL().openStream()) {
                String report = new String(response.readAllBytes(), UTF_8);
                return Long.parseLong(report.replaceFirst("(?s).*\"ageMillis\":(\\d+).*", "$1")) < 300;
            }
        });
    }

    private static Dashboard startDashboard(RedisServers servers) {
        return Dashboard.start("shop", Ringstream.builder().redis(servers.uris()), 0);
    }
}
