package io.ringstream.internal.client;

import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.RedisUri;
import io.ringstream.membership.HostResolver;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Resolves node lists: DNS names whose addresses are all nodes. */
final class NodeListResolver {
    private static final Logger log = LoggerFactory.getLogger(NodeListResolver.class);
    private static final long POLL_INTERVAL_MILLIS = 2000;

    private NodeListResolver() {}

    /**
     * Resolves the node lists periodically, with at most one lookup or update in flight. Called on the event loop.
     *
     * @param lookupExecutor runs the blocking lookups
     * @param updateNodes receives the addresses on the event loop
     */
    static void startPolling(
            List<RedisUri> nodeLists,
            EventLoop loop,
            Executor lookupExecutor,
            Function<List<String>, CompletableFuture<Void>> updateNodes) {
        if (nodeLists.isEmpty()) {
            return;
        }
        var pollTask = new CoalescingTask(
                loop,
                () -> CompletableFuture.supplyAsync(() -> resolveAll(nodeLists), lookupExecutor)
                        .thenComposeAsync(updateNodes, loop));
        loop.schedulePeriodically(POLL_INTERVAL_MILLIS, () -> pollTask.scheduleWithin(0));
    }

    static List<String> resolveAll(List<RedisUri> nodeLists) {
        return nodeLists.stream()
                .flatMap(nodeList -> resolveAddresses(nodeList).stream())
                .toList();
    }

    /** Returns the sorted node addresses, or an empty list if the name does not resolve. */
    static List<String> resolveAddresses(RedisUri nodeList) {
        Address name = nodeList.address().getContactAddress();
        try {
            return Arrays.stream(HostResolver.resolveAll(name.host()))
                    .map(ip -> new Address(ip.getHostAddress(), name.port(), name.database()).toString())
                    .sorted()
                    .toList();
        } catch (UnknownHostException e) {
            log.debug("The node list {} does not resolve", name.host());
            return List.of();
        }
    }

    static String describeEmpty(RedisUri nodeList) {
        return "the node list " + nodeList.address().getContactAddress().host() + " resolves to no address";
    }
}
