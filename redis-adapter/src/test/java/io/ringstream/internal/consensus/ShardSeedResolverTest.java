package io.ringstream.internal.consensus;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.SlotMap;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ShardSeedResolverTest {
    private static final List<SlotMap.Shard> SHARDS = List.of(createShard(0), createShard(1));

    @Test
    void searchFailsTransientlyWhileFailedPrimaryIsBeingReplaced() {
        assertSearchFailsTransiently(
                new SlotMap(SHARDS, /* omitsShards= */ false),
                List.of(
                        failedFuture(NodeException.notExecuted(
                                "n0:1", NodeException.Kind.CONNECTION_REFUSED, "refuses connections")),
                        failedFuture(NodeException.fromErrorReply("n1:1", "CLUSTERDOWN"))));
    }

    @Test
    void searchWithoutMatchFailsIfShardIsOmitted() {
        assertSearchFailsTransiently(
                new SlotMap(SHARDS, /* omitsShards= */ true),
                List.of(completedFuture(List.of()), completedFuture(List.of())));
    }

    private static void assertSearchFailsTransiently(
            SlotMap slotMap, List<CompletableFuture<List<Integer>>> repliesByShard) {
        var transport = (RedisTransport) Proxy.newProxyInstance(
                RedisTransport.class.getClassLoader(),
                new Class<?>[] {RedisTransport.class},
                (_, method, arguments) -> method.getName().equals("fetchSlotMap")
                        ? completedFuture(slotMap)
                        : repliesByShard.get(SHARDS.indexOf((SlotMap.Shard) arguments[0])));

        Throwable failure = new ShardSeedResolver(transport, "ringstream:test:node")
                .searchAllSlots()
                .exceptionNow();

        assertTrue(NodeException.isTransient(assertInstanceOf(NodeException.class, failure)), failure::toString);
    }

    private static SlotMap.Shard createShard(int slot) {
        return new SlotMap.Shard(
                Address.parse("n" + slot + ":1"),
                List.of(),
                Set.of("id" + slot),
                List.of(new SlotMap.SlotRange(slot, slot)));
    }
}
