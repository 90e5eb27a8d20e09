package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ValueOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.membership.HostResolver;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps all connections to a host name on the server that the name resolves to now. They are closed only once a newer one
 * has reached a suitable server with another run id, so neither a DNS failure nor a load balancer with changing addresses
 * interrupts them. All state is confined to the event loop.
 */
final class AddressChangeMonitor {
    private static final Logger log = LoggerFactory.getLogger(AddressChangeMonitor.class);
    private static final long CHECK_INTERVAL_MILLIS = 2000;

    /** The connections to one server process, and the IP address at which it was last reached. */
    private record Server(String runId, InetAddress ip, List<StatefulRedisConnection<?, ?>> connections) {}

    private final EventLoop loop;
    private final Executor resolverExecutor;
    private final Function<Address, CompletableFuture<?>> probe;
    private final Map<Address, Server> serversByAddress = new HashMap<>();
    private final Set<Address> pendingProbes = new HashSet<>();
    private boolean isCheckScheduled;

    /** {@code probe} opens a connection, passes it to {@link #trackConnection}, and closes it. */
    AddressChangeMonitor(EventLoop loop, Executor resolverExecutor, Function<Address, CompletableFuture<?>> probe) {
        this.loop = loop;
        this.resolverExecutor = resolverExecutor;
        this.probe = probe;
    }

    /**
     * Any thread may call this, before it sends a command on {@code connection}. Connections to another server are then
     * closed before the loop sees that command's reply. The future completes at the same point.
     */
    CompletableFuture<?> trackConnection(
            Address address, InetAddress ip, StatefulRedisConnection<byte[], byte[]> connection) {
        if (HostResolver.isConstant(address.host())) {
            return CompletableFuture.completedFuture(null);
        }
        var infoCommand =
                new AsyncCommand<>(new Command<>(CommandType.INFO, new ValueOutput<>(ByteArrayCodec.INSTANCE)));
        var registration = infoCommand.thenAcceptAsync(
                reply -> registerConnection(address, ip, connection, ServerInfo.parse(reply)), loop);
        connection.dispatch(infoCommand);
        return registration;
    }

    private void registerConnection(
            Address address, InetAddress ip, StatefulRedisConnection<?, ?> connection, ServerInfo info) {
        try {
            info.requireSuitable(address.toString(), info.isClusterMember());
        } catch (NodeException unsuitable) {
            log.debug("{} resolves to an unsuitable server", address, unsuitable);
            return;
        }
        String runId = info.getRunId();
        List<StatefulRedisConnection<?, ?>> connections = new ArrayList<>(List.of(connection));
        Server previous = serversByAddress.put(address, new Server(runId, ip, connections));
        if (previous != null && previous.runId().equals(runId)) {
            connections.addAll(previous.connections());
        } else if (previous != null && removeClosedConnections(previous)) {
            log.info(
                    "{} now leads to another server, at {}; closing the connections to {}",
                    address,
                    ip.getHostAddress(),
                    previous.ip().getHostAddress());
            for (StatefulRedisConnection<?, ?> staleConnection : previous.connections()) {
                var _ = staleConnection.closeAsync();
            }
        }
        scheduleCheck();
    }

    /** Returns whether an open connection remains. */
    private static boolean removeClosedConnections(Server server) {
        server.connections().removeIf(connection -> !connection.isOpen());
        return !server.connections().isEmpty();
    }

    private void scheduleCheck() {
        if (!isCheckScheduled && !serversByAddress.isEmpty()) {
            isCheckScheduled = true;
            loop.schedule(loop.getMillisUntilNextPeriod(CHECK_INTERVAL_MILLIS), this::checkAddresses);
        }
    }

    /** One task resolves all names, and the next check follows its end, so queries to a slow DNS server do not accumulate. */
    private void checkAddresses() {
        serversByAddress.values().removeIf(server -> !removeClosedConnections(server));
        Map<Address, InetAddress> ipsByAddress = new HashMap<>();
        serversByAddress.forEach((address, server) -> ipsByAddress.put(address, server.ip()));
        var _ = CompletableFuture.runAsync(
                        () -> ipsByAddress.forEach((address, ip) -> {
                            if (hasAddressChanged(address, ip)) {
                                loop.execute(() -> startProbe(address));
                            }
                        }),
                        resolverExecutor)
                .whenCompleteAsync(
                        (_, failure) -> {
                            if (failure != null) {
                                log.warn("Resolving the nodes' host names failed", failure);
                            }
                            isCheckScheduled = false;
                            scheduleCheck();
                        },
                        loop);
    }

    /** Returns true if the host name resolves, but no longer to {@code ip}. */
    private static boolean hasAddressChanged(Address address, InetAddress ip) {
        try {
            return !List.of(HostResolver.resolveAll(address.host())).contains(ip);
        } catch (UnknownHostException _) {
            return false;
        }
    }

    private void startProbe(Address address) {
        if (pendingProbes.add(address)) {
            var _ = probe.apply(address).whenCompleteAsync((_, _) -> pendingProbes.remove(address), loop);
        }
    }
}
