package io.ringstream.testkit;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.ringstream.testkit.LinkRules.Direction;
import io.ringstream.testkit.ProxyRegistry.Route;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Injects network faults between named endpoints on one machine, without root privileges.
 *
 * <p>Give each client an address mapper from {@link #router}, which routes its connections through loopback proxies,
 * and register each listening address with {@link #name}. A gossip agent uses one name for both. A fault takes effect
 * before its method returns, and applies to existing and new connections, whichever side opened them. One event loop
 * thread forwards all traffic. Thread-safe.
 *
 * <p>Close the network with try-with-resources, or declare it as a {@code @RegisterExtension} field; a static field is
 * also healed after each test. Requires JUnit Jupiter on the class path. Methods that change the network throw
 * {@link IllegalStateException} if it is closed, or if they are called on its event loop thread.
 */
public final class FaultNetwork extends TestResource {
    /** The wildcard that matches every client and destination, including unnamed destinations. */
    public static final String ANYONE = "*";

    private static final Duration MAX_DELAY = Duration.ofHours(1);

    private final ClosedPort closedPort = new ClosedPort();

    @SuppressWarnings("deprecation") // Its replacement is not in Netty 4.1, which Spring Boot 3 uses.
    private final EventLoopGroup eventLoop = new NioEventLoopGroup(1, new DefaultThreadFactory("fault-network", true));

    private final Set<String> registeredNames = new ConcurrentSkipListSet<>();
    private final ProxyRegistry registry;

    /** Creates a network with no faults and seed 0. */
    public FaultNetwork() {
        this(0);
    }

    /**
     * Creates a network with no faults.
     *
     * @param seed the seed of the random numbers that {@link #loss} uses
     */
    public FaultNetwork(long seed) {
        registry = new ProxyRegistry(eventLoop, seed);
    }

    /**
     * Registers a client and returns its address mapper. Apply the mapper before every connection attempt: if the
     * destination refuses connections and the link is not cut, it returns an address that also refuses them. To detect
     * this, it opens and closes one connection to the destination.
     *
     * @param client the client's name
     * @return a function from a destination to the address to connect to, which throws {@link IllegalArgumentException}
     *     for a destination that is not a loopback address
     * @throws IllegalArgumentException if {@code client} is empty or {@link #ANYONE}
     */
    public UnaryOperator<InetSocketAddress> router(String client) {
        registerName(client);
        return destination -> mapAddress(new Route(client, resolveLoopback(destination)));
    }

    /**
     * Registers a destination, such as an agent's gossip address. A name may have several addresses.
     *
     * @param name the name that faults refer to
     * @param destination the listening address
     * @throws IllegalArgumentException if {@code name} is empty or {@link #ANYONE}, or {@code destination} is not a
     *     loopback address
     */
    public void name(String name, InetSocketAddress destination) {
        InetSocketAddress address = resolveLoopback(destination);
        registerName(name);
        applyChange(() -> registry.registerDestination(name, address));
    }

    /**
     * Registers a Redis server as a destination.
     *
     * @param name the name that faults refer to
     * @param server the server
     * @throws IllegalArgumentException if {@code name} is empty or {@link #ANYONE}
     */
    public void name(String name, RedisServer server) {
        name(name, server.socketAddress());
    }

    /**
     * Blocks traffic between two endpoints in both directions. No connection is refused or closed, and the bytes sent
     * during the partition are delivered after {@link #heal}.
     *
     * @param first an endpoint's name, or {@link #ANYONE}
     * @param second the other endpoint's name, or {@link #ANYONE}
     * @throws IllegalArgumentException if a name is not registered
     */
    public void cut(String first, String second) {
        applyBothDirections(first, second, registry.getRules()::setCut);
    }

    /**
     * Blocks traffic in one direction, whichever side opened the connection.
     *
     * @param from the sender's name, or {@link #ANYONE}
     * @param to the receiver's name, or {@link #ANYONE}
     * @throws IllegalArgumentException if a name is not registered
     */
    public void cutOneWay(String from, String to) {
        Direction direction = createDirection(from, to);
        applyChange(() -> registry.getRules().setCut(direction));
    }

    /**
     * Blocks traffic between an endpoint and all others.
     *
     * @param name the endpoint's name
     * @throws IllegalArgumentException if {@code name} is not registered
     */
    public void isolate(String name) {
        cut(name, ANYONE);
    }

    /**
     * Adds latency in each direction, so a round trip increases by twice {@code delay}. Byte order is preserved.
     *
     * @param first an endpoint's name, or {@link #ANYONE}
     * @param second the other endpoint's name, or {@link #ANYONE}
     * @param delay the one-way latency, from zero to one hour
     * @throws IllegalArgumentException if a name is not registered, or {@code delay} is out of range
     */
    public void delay(String first, String second, Duration delay) {
        if (delay.isNegative() || delay.compareTo(MAX_DELAY) > 0) {
            throw new IllegalArgumentException("delay must be from zero to one hour, but is " + delay);
        }
        applyBothDirections(first, second, direction -> registry.getRules().setDelay(direction, delay));
    }

    /**
     * Simulates the effect of packet loss on TCP. A lost chunk of bytes blocks itself and all later bytes for a
     * retransmission timeout of 200 ms, which doubles each time that the retransmission is also lost.
     *
     * @param first an endpoint's name, or {@link #ANYONE}
     * @param second the other endpoint's name, or {@link #ANYONE}
     * @param probability the probability that a transmission is lost, at least 0 and less than 1
     * @throws IllegalArgumentException if a name is not registered, or {@code probability} is out of range
     */
    public void loss(String first, String second, double probability) {
        if (!(probability >= 0 && probability < 1)) {
            throw new IllegalArgumentException(
                    "probability must be at least 0 and less than 1 (use cut() to block all traffic), but is "
                            + probability);
        }
        applyBothDirections(first, second, direction -> registry.getRules().setLoss(direction, probability));
    }

    /**
     * Aborts the open connections between two endpoints with a TCP RST. New connections are not affected.
     *
     * @param first an endpoint's name, or {@link #ANYONE}
     * @param second the other endpoint's name, or {@link #ANYONE}
     * @throws IllegalArgumentException if a name is not registered
     */
    public void reset(String first, String second) {
        applyBothDirections(
                first, second, direction -> registry.getConnections(direction).forEach(ProxyConnection::reset));
    }

    /**
     * Blackholes the open connections between two endpoints permanently, like a NAT whose mappings have expired.
     * {@link #heal} does not restore them. New connections are not affected.
     *
     * @param first an endpoint's name, or {@link #ANYONE}
     * @param second the other endpoint's name, or {@link #ANYONE}
     * @throws IllegalArgumentException if a name is not registered
     */
    public void strand(String first, String second) {
        applyBothDirections(
                first, second, direction -> registry.getConnections(direction).forEach(ProxyConnection::blackhole));
    }

    /**
     * Forwards the next matching request to the server, and then closes the client's connection instead of forwarding
     * the next reply.
     *
     * @param client the client's name, or {@link #ANYONE}
     * @param server the server's name, or {@link #ANYONE}
     * @param requestMatcher tests the bytes sent since the last reply, decoded as ISO-8859-1. It runs on the event loop
     *     thread, as do actions chained to the result, and must neither block nor call this network.
     * @return a future that completes when a reply is dropped. It is cancelled if the link is healed before a request
     *     matches, and fails if {@code requestMatcher} throws or the connection closes before a reply.
     * @throws IllegalArgumentException if a name is not registered
     */
    public CompletableFuture<Void> dropNextReply(String client, String server, Predicate<String> requestMatcher) {
        ReplyDropRule rule =
                new ReplyDropRule(createDirection(client, server), requestMatcher, new CompletableFuture<>());
        applyChange(() -> registry.addDropRule(rule));
        return rule.replyDropped();
    }

    /**
     * Removes all faults between two endpoints. A fault that was set with {@link #ANYONE} is removed for this pair
     * only.
     *
     * @param first an endpoint's name, or {@link #ANYONE}
     * @param second the other endpoint's name, or {@link #ANYONE}
     * @throws IllegalArgumentException if a name is not registered
     */
    public void heal(String first, String second) {
        applyBothDirections(first, second, registry::heal);
    }

    /** Removes all faults. */
    public void heal() {
        heal(ANYONE, ANYONE);
    }

    @Override
    void resetBetweenTests() {
        heal();
    }

    /** Closes all proxies and connections. */
    @Override
    public void close() {
        try (closedPort) {
            eventLoop.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
        }
    }

    private InetSocketAddress mapAddress(Route route) {
        // Returning the destination itself would bypass all later faults if it restarted just after the probe.
        if (!callOnEventLoop(() -> registry.isCutEitherWay(route))
                && ClosedPort.refusesConnections(route.destination())) {
            return closedPort.getAddress();
        }
        return (InetSocketAddress) callOnEventLoop(() -> registry.getOrCreateProxy(route))
                .syncUninterruptibly()
                .channel()
                .localAddress();
    }

    private void applyBothDirections(String first, String second, Consumer<Direction> action) {
        Direction direction = createDirection(first, second);
        applyChange(() -> {
            action.accept(direction);
            action.accept(direction.reversed());
        });
    }

    private void applyChange(Runnable action) {
        callOnEventLoop(() -> {
            action.run();
            registry.applyRules();
            return true;
        });
    }

    private <T> T callOnEventLoop(Supplier<T> task) {
        if (eventLoop.isShuttingDown()) {
            throw new IllegalStateException("The fault network is closed");
        }
        if (eventLoop.next().inEventLoop()) {
            throw new IllegalStateException("The fault network cannot be called from its event loop thread");
        }
        return CompletableFuture.supplyAsync(task, eventLoop).join();
    }

    private void registerName(String name) {
        if (name.isEmpty() || name.equals(ANYONE)) {
            throw new IllegalArgumentException(
                    "An endpoint name must not be empty or the wildcard, but is \"" + name + "\"");
        }
        registeredNames.add(name);
    }

    /** Rejects unregistered names, because a misspelled name would let a test pass without its fault. */
    private Direction createDirection(String from, String to) {
        for (String name : new String[] {from, to}) {
            if (!name.equals(ANYONE) && !registeredNames.contains(name)) {
                throw new IllegalArgumentException("Endpoint \"" + name
                        + "\" is not registered with router() or name(). Registered names: " + registeredNames);
            }
        }
        return new Direction(from, to);
    }

    private static InetSocketAddress resolveLoopback(InetSocketAddress address) {
        InetSocketAddress resolved =
                address.isUnresolved() ? new InetSocketAddress(address.getHostString(), address.getPort()) : address;
        if (resolved.isUnresolved() || !resolved.getAddress().isLoopbackAddress()) {
            throw new IllegalArgumentException("The fault network supports only loopback addresses, not " + address);
        }
        return resolved;
    }
}
