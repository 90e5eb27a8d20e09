package io.ringstream.cli.dashboard;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClusterStatus.NodeState;
import io.ringstream.StreamActivity.Group;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/** The page in a real browser, on synthetic samples. */
@EnabledIf(value = BrowserTestBase.CONDITION, disabledReason = BrowserTestBase.DISABLED_REASON)
class PageTest extends BrowserTestBase {
    private static final String LONG_PREFIX = "com.example.fulfilment.warehouse.europe.inventory.reservations.";

    private final JsonReportWriter writer = new JsonReportWriter("shop");
    private final SampleBuilder cluster = new SampleBuilder(3);
    private volatile byte[] reportJson = {};
    private final PageServer server = new PageServer(0, () -> reportJson);

    @AfterEach
    void stopServer() throws Exception {
        try (server) {
            assertNoConsoleErrors();
            browser.open("about:blank");
        }
    }

    @Test
    void groupWithTheHighestLagComesFirstWithExactFigures() throws Exception {
        Group[] groups = createGroups(229);
        groups[228] = new Group("lagging", 8500L, 1, 0);
        groups[227] = new Group("slightly-lagging", 900L, 1, 0);
        openPage(cluster.stream("orders", groups).build(0));
        assertEquals(List.of("8,500", "900", "19"), getCells("#groups td.lag").subList(0, 3));

        openPage(cluster.stream("orders", new Group("a", 1_150_000L, 1, 0), new Group("b", 1_249_000L, 1, 0))
                .build(1));
        assertEquals(List.of("1,249,000", "1,150,000"), getCells("#groups td.lag"));
        assertTrue(browser.getText("#tiles").contains("2,399,000"));
    }

    @Test
    void primaryIsShownOnlyIfItDiffersFromTheAddress() throws Exception {
        openPage(cluster.primary(1, 7).build(0));
        assertEquals(
                List.of("redis-0:6379 zone-0", "redis-1:6379 on redis-7:6379 zone-1", "redis-2:6379 zone-2"),
                getCells("#nodes td.name"));
    }

    @Test
    void sortingAppliesBeforeTheRowLimit() throws Exception {
        Group[] groups = createGroups(3000);
        IntStream.range(0, 250).forEach(i -> groups[i] = new Group("stalled-" + i, 1L, 1, 1));
        groups[2997] = new Group("unmeasured", null, 0, 0);
        groups[2998] = new Group("popular", 3L, 40, 0);
        groups[2999] = new Group("lagging", 8500L, 1, 0);
        openPage(cluster.stream("orders", groups).build(0));
        assertEquals("stalled-0", getFirstName("#groups"));
        assertEquals(200, browser.countElements("#groups tbody tr"));
        assertTrue(browser.getText("#groups .note").startsWith("2,800 more"));
        assertEquals(250, browser.countElements("#problems li"));

        browser.click("#groups th.lag button");
        assertEquals("lagging", getFirstName("#groups"));
        assertEquals("Lag", browser.getText("#groups th[aria-sort=descending]"));
        browser.click("#groups th.lag button");
        assertEquals("0", getCells("#groups td.lag").getFirst());
        browser.click("#groups th.lag button");
        assertEquals("stalled-0", getFirstName("#groups"));

        browser.click("#groups button[title='Sort by Consumers']");
        assertEquals("popular", getFirstName("#groups"));
        browser.pressEnter("#groups button[title='Sort by Group']");
        assertEquals(
                List.of("group-250", "orders", "group-251"),
                getCells("#groups td.name").subList(0, 3));

        groups[2999] = new Group("added", 0L, 1, 0);
        publishSample(cluster.stream("orders", groups).build(1));
        browser.awaitText("#groups tbody tr", "added");
    }

    @Test
    void headerNamesTheWorstProblem() throws Exception {
        openPage(cluster.node(1, NodeState.UP, 95).problems("replicas diverged").build(0));
        assertEquals("Degraded", browser.getText("#summary .badge"));
        assertTrue(browser.getText("#summary .headline").startsWith("redis-1:6379 uses 95% of its maxmemory"));
        assertEquals("redis-1:6379", getFirstName("#nodes"));

        openPage(cluster.agents(0, 0, 7).build(1));
        assertTrue(browser.getText("#summary .headline").startsWith("no agent is running"));
        assertTrue(browser.getText("#problems").contains("replicas diverged"));
        saveScreenshot("no-agent");
    }

    @Test
    void headerShowsTheAgeOfTheDataAndAnOverdueSample() throws Exception {
        Report report = writer.writeSample(cluster.build(0));
        reportJson = report.encode(9000, 0);
        loadPage();
        assertEquals("Healthy", browser.getText("#summary .badge"));
        assertTrue(browser.getText("#summary .age").matches("updated (9|\\d\\d) s ago"));

        reportJson = report.encode(10_000, 9000);
        browser.awaitText("#summary .badge.bad", "Not responding");
        assertEquals("the cluster has not responded for 9 seconds", browser.getText("#summary .headline"));
    }

    @Test
    void startingConsumerRaisesNoAlarm() throws Exception {
        publishSample(cluster.agents(2, 2, 7).build(0));
        openPage(cluster.agents(3, 2, 7).build(1));
        assertEquals("Healthy", browser.getText("#summary .badge"));
        assertEquals(List.of("converging", "converging", "converging"), getCells("#agents td.state"));
        assertEquals(0, browser.countElements(".bad, .warn"));

        openPage(cluster.build(7));
        assertEquals("Degraded", browser.getText("#summary .badge"));
        assertEquals("3", browser.getText("#tiles .warn"));
    }

    @Test
    void ringFollowsTheBestMatchOrTheClickedRow() throws Exception {
        cluster.stream("archive-orders", new Group("audit", 9L, 1, 0)).stream("orders-eu").stream(
                "orders", new Group("billing", 5L, 1, 0))
                .stream("payments", new Group("ledger", 1L, 1, 0));
        openPage(cluster.build(0));
        assertEquals(List.of("archive-orders", "orders", "orders-eu", "payments"), getCells("#streams td.name"));
        browser.setValue("#stream", "payments");
        assertRingShows("payments");

        browser.setValue("#filter", "orders");
        assertRingShows("orders");
        assertEquals(List.of("orders", "archive-orders", "orders-eu"), getCells("#streams td.name"));
        assertEquals(3, browser.countElements("#nodes tbody tr"));
        assertEquals(3, browser.countElements("#agents tbody tr"));

        browser.click("#streams tr[data-stream=archive-orders]");
        assertRingShows("archive-orders");
        browser.click("#groups tr[data-stream=orders]");
        assertRingShows("orders");
        browser.pressEnter("#streams tr[data-stream=orders-eu]");
        assertRingShows("orders-eu");

        browser.setValue("#filter", "ORD");
        assertRingShows("orders");
        browser.setValue("#filter", "ledger");
        assertRingShows("payments");
        browser.setValue("#filter", "redis-1");
        assertRingShows("payments");
        assertEquals(1, browser.countElements("#nodes tbody tr"));
    }

    @Test
    void longNamesAndLagAreVisibleAtEveryWidth() throws Exception {
        for (String suffix : List.of("v1", "v2")) {
            cluster.stream(
                    LONG_PREFIX + suffix,
                    new Group(LONG_PREFIX + "reader-a", 1_249_000L, 1, 0),
                    new Group(LONG_PREFIX + "reader-b", 1_234_567_890L, 0, 0));
        }
        publishSample(cluster.build(150_000));
        openPage(cluster.node(0, NodeState.UP, 85).build(150_001));
        for (int width : List.of(1440, 1120, 700, 360)) {
            browser.resize(width, width > 1100 ? 1200 : 2800);
            saveScreenshot("long-names-" + width);
            assertEquals("", listClippedTexts(), "at " + width + " px");
            assertEquals("true", browser.evaluate("document.documentElement.scrollWidth <= innerWidth"));
            assertEquals(LONG_PREFIX + "reader-b", getFirstName("#groups"));
            assertEquals("true", browser.evaluate("document.querySelector('#groups td.lag').checkVisibility()"));
            assertEquals("1,234,567,890", getCells("#groups td.lag").getFirst());
        }
    }

    @Test
    void seriousEventsStayAboveRoutineOnes() throws Exception {
        publishSample(cluster.stream("orders", new Group("billing", 5L, 1, 0)).build(0));
        publishSample(cluster.node(2, NodeState.DOWN, 0).build(1));
        publishSample(cluster.stream("orders", new Group("billing", 5L, 1, 1)).build(2));
        publishSample(cluster.problems("partition 3 of stream 'orders' has lost records")
                .build(3));
        for (int i = 0; i < 90; i++) {
            cluster.stream("stream-" + i, createGroups(2));
        }
        openPage(cluster.build(4));
        assertEquals(
                List.of(
                        "partition 3 of stream 'orders' has lost records",
                        "group 'billing' of stream 'orders' is stalled on 1 record; see 'ringstream groups describe'",
                        "Node redis-2:6379 is down",
                        "Group 'group-1' of 'stream-89' is new"),
                getCells("#changes td.name").subList(0, 4));
        saveScreenshot("events");

        browser.click("#changes th.time button");
        assertEquals(
                "Group 'group-1' of 'stream-89' is new",
                getCells("#changes td.name").getFirst());
    }

    @Test
    void largeClusterShowsProblemsFirstAndFitsThePage() throws Exception {
        SampleBuilder large = new SampleBuilder(100)
                .node(99, NodeState.DOWN, 0)
                .agents(100, 100, 7)
                .agent(99, 100, 6);
        for (int i = 0; i < 100; i++) {
            large.stream("stream-" + i, createGroups(3));
        }
        large.stream("stream-99", new Group("billing", 5L, 2, 1));
        publishSample(large.build(0));
        openPage(large.build(60));
        assertEquals("redis-99:6379", getFirstName("#nodes"));
        assertEquals("ring mismatch", getCells("#agents td.state").getFirst());
        assertEquals("1 stalled", getCells("#groups td.state").getFirst());
        assertTrue(browser.getText("#tiles").contains("8,000"));
        assertEquals(100, browser.countElements("#nodes tbody tr"));
        assertTrue(Integer.parseInt(browser.evaluate("document.body.scrollHeight")) < 1500);

        String lightBackground = getBackgroundColour();
        browser.setColourScheme("dark");
        assertNotEquals(lightBackground, getBackgroundColour());
        saveScreenshot("large-dark");

        browser.evaluate("document.getElementById('nodes').scrollTop = 500");
        browser.setValue("#stream", "stream-7");
        assertEquals("500", browser.evaluate("document.getElementById('nodes').scrollTop"));
        assertTrue(browser.evaluate("document.getElementById('ring').textContent")
                .contains("Partition 0\nredis-7:6379 → redis-8:6379"));
        browser.setValue("#filter", " STREAM-98");
        assertEquals(3, browser.countElements("#groups tbody tr"));
    }

    /** Each has a lag below 20. */
    private static Group[] createGroups(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> new Group("group-" + i, i % 20L, 1, 0))
                .toArray(Group[]::new);
    }

    private void publishSample(Sample sample) {
        reportJson = writer.writeSample(sample).encode(sample.timeMillis(), 0);
    }

    private void openPage(Sample sample) throws Exception {
        publishSample(sample);
        loadPage();
    }

    private void loadPage() throws Exception {
        browser.open(server.getUrl());
        browser.awaitText("#summary", "shop");
    }

    private static void assertRingShows(String streamName) throws Exception {
        assertEquals(streamName, browser.getText("#ring .caption"));
        assertEquals(streamName, browser.evaluate("document.getElementById('stream').value"));
    }

    private static String getFirstName(String tableSelector) throws Exception {
        return browser.getText(tableSelector + " td.name bdi");
    }

    private static List<String> getCells(String selector) throws Exception {
        return browser.evaluate(
                        "[...document.querySelectorAll(arguments[0])].map(cell => cell.innerText).join('\\n')",
                        selector)
                .lines()
                .toList();
    }

    /** The names and figures that are truncated, or that extend past the side of their card. */
    private static String listClippedTexts() throws Exception {
        return browser.evaluate("""
                [...document.querySelectorAll('td, td bdi, .tile strong, .caption')].filter(element => {
                  const range = new Range();
                  range.selectNodeContents(element);
                  const limit = Math.min(...[element, element.closest('.card')].map(e => e.getBoundingClientRect().right));
                  return element.checkVisibility() && range.getBoundingClientRect().right > limit + 1;
                }).map(element => element.innerText).join()""");
    }

    private static String getBackgroundColour() throws Exception {
        return browser.evaluate("getComputedStyle(document.body).backgroundColor");
    }
}
