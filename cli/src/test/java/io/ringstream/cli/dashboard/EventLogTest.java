package io.ringstream.cli.dashboard;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClusterStatus.NodeState;
import io.ringstream.StreamActivity.Group;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EventLogTest {
    private final EventLog eventLog = new EventLog();
    private final ProblemDetector detector = new ProblemDetector();
    private final SampleBuilder cluster = new SampleBuilder(3);

    @Test
    void listsChangesNewestFirst() {
        recordSample(cluster.node(2, NodeState.DOWN, 0));
        recordSample(cluster.node(2, NodeState.UP, 10).stream("orders"));
        recordSample(cluster.agents(2, 2, 7));
        assertEquals(
                List.of(
                        "INFO Agent agent2 at app-2:7946 is gone",
                        "CLEARED Node redis-2:6379 is up",
                        "INFO Stream 'orders' is new",
                        "CRITICAL Node redis-2:6379 is down",
                        "INFO Watching 3 nodes from epoch 7"),
                listEvents());
    }

    @Test
    void listsChangeOfPrimary() {
        recordSample(cluster);
        recordSample(cluster.primary(1, 7));
        recordSample(cluster);
        assertEquals(
                List.of("INFO Node redis-1:6379 is now on redis-7:6379", "INFO Watching 3 nodes from epoch 7"),
                listEvents());
    }

    @Test
    void problemWithChangingFiguresIsOneEvent() {
        recordSample(cluster.problems("repair waits for 1,200 bytes"));
        recordSample(cluster.problems("repair waits for 900 bytes"));
        recordSample(cluster.problems());
        assertEquals(
                List.of(
                        "CLEARED repair waits for 900 bytes",
                        "WARNING repair waits for 1,200 bytes",
                        "INFO Watching 3 nodes from epoch 7"),
                listEvents());
    }

    @Test
    void routineEventsAndAFlappingProblemEvictOnlyTheirOwnKind() {
        recordSample(cluster.node(2, NodeState.DOWN, 0).problems("records were lost"));
        for (int i = 0; i < 300; i++) {
            recordSample(cluster.stream("stream-" + i).stream("orders", new Group("billing", 5L, 1, i % 2)));
        }
        List<String> events = listEvents();
        assertEquals(EventLog.MAX_ROUTINE_EVENTS + EventLog.MAX_EVENTS_PER_KIND + 2, events.size());
        assertTrue(
                events.containsAll(List.of(
                        "CRITICAL Node redis-2:6379 is down",
                        "CRITICAL records were lost",
                        "INFO Stream 'stream-299' is new")),
                events::toString);
    }

    @Test
    void outageIsOneEventAndClearsNoProblem() {
        recordSample(cluster.problems("records were lost"));
        eventLog.recordUnreachable();
        eventLog.recordUnreachable();
        recordSample(cluster);
        assertEquals(
                List.of(
                        "CLEARED The cluster is reachable",
                        "CRITICAL The cluster is unreachable",
                        "CRITICAL records were lost",
                        "INFO Watching 3 nodes from epoch 7"),
                listEvents());
    }

    private void recordSample(SampleBuilder builder) {
        Sample sample = builder.build(0);
        eventLog.recordSample(sample, detector.detect(sample, Map.of()));
    }

    private List<String> listEvents() {
        return eventLog.getEvents().stream()
                .map(event -> event.severity() + " " + event.text())
                .toList();
    }
}
