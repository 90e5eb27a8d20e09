package io.ringstream.simulation.scenario;

import static io.ringstream.simulation.scenario.SingleClientFixture.STREAM;
import static io.ringstream.simulation.scenario.SingleClientFixture.createSubscriptionConfig;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.PartitionListener;
import io.ringstream.internal.consume.GroupConsumer;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.HandlerMode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A session outlives the subscription whose lease it renews, as long as the client owns another lease on the same chain. */
class UnreleasedLeaseTest {
    private final SingleClientFixture client = new SingleClientFixture(1);

    @Test
    void leaseOfASubscriptionThatClosesWithoutAReleaseExpiresWhileItsClientRuns() {
        var otherGroup = SubscriptionConfig.createDefault(STREAM, "audit").withConcurrency(1);
        GroupConsumer otherConsumer = client.subscribe(otherGroup, new HandlerMode.Pull());
        GroupConsumer closing = client.subscribe(
                createSubscriptionConfig().withListener(new PartitionListener() {}),
                new HandlerMode.PerRecord(_ -> {}));
        // The listener's revoked() never runs, so the lease is not released.
        client.handlerExecutor = _ -> {};
        closing.close();
        client.waitUntil(() -> closing.getCloseFuture().isDone(), 4000);

        GroupConsumer successor = client.subscribe(createSubscriptionConfig(), new HandlerMode.Pull());

        client.waitUntil(() -> successor.getHealth().partitions().equals(List.of(0)), 2000);
        assertEquals(List.of(0), otherConsumer.getHealth().partitions());
        assertEquals(List.of(), otherConsumer.getHealth().problems());
    }
}
