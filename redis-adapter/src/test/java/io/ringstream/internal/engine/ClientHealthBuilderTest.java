package io.ringstream.internal.engine;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.protobuf.ByteString;
import io.ringstream.ClientHealth;
import io.ringstream.ClientHealth.State;
import io.ringstream.RecordId;
import io.ringstream.Stall;
import io.ringstream.internal.metadata.ViewTransitions;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClientHealthBuilderTest {
    private final ClientHealthBuilder builder =
            new ClientHealthBuilder(ViewTransitions.createInitialState("id", ByteString.EMPTY, List.of("a:1")), 0);

    @Test
    void stateIsUpWithoutProblems() {
        assertEquals(State.UP, builder.build(1, 1).state());
    }

    @Test
    void stateIsDownWithoutUsableNode() {
        assertEquals(State.DOWN, builder.build(1, 0).state());
    }

    @Test
    void firstProblemAndFirstStallOfSubscriptionDegradeClient() {
        List<Stall> stalls =
                List.of(new Stall(new RecordId(0, 5, 1), 3, "timeout"), new Stall(new RecordId(0, 5, 2), 1, "other"));
        var subscription =
                new ClientHealth.Subscriber("orders", "billing", false, List.of(0), stalls, List.of("first", "second"));

        ClientHealth health = builder.addSubscriptions(List.of(subscription)).build(1, 1);

        assertEquals(State.DEGRADED, health.state());
        assertEquals(
                List.of(
                        "group 'billing' of stream 'orders' waits: first",
                        "group 'billing' of stream 'orders' is stalled on record 0-5-1 after 3 attempts: timeout"),
                health.problems());
    }
}
