package io.ringstream.testkit;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.ringstream.testkit.LinkRules.Direction;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The endpoint names, rules, proxies and connections of a {@link FaultNetwork}. Confined to its event loop thread. */
final class ProxyRegistry {
    private final EventLoopGroup eventLoop;
    private final long seed;
    private final LinkRules rules = new LinkRules();
    private final Map<InetSocketAddress, String> names = new HashMap<>();
    private final Map<Route, ChannelFuture> proxies = new HashMap<>();
    private final Set<ProxyConnection> connections = new LinkedHashSet<>();
    private final List<ReplyDropRule> dropRules = new ArrayList<>();

    ProxyRegistry(EventLoopGroup eventLoop, long seed) {
        this.eventLoop = eventLoop;
        this.seed = seed;
    }

    record Route(String client, InetSocketAddress destination) {}

    LinkRules getRules() {
        return rules;
    }

    void registerDestination(String name, InetSocketAddress destination) {
        names.put(destination, name);
    }

    /** Returns the direction of the requests on {@code route}. An unnamed destination matches only the wildcard. */
    Direction getDirection(Route route) {
        return new Direction(route.client(), names.getOrDefault(route.destination(), ""));
    }

    boolean isCutEitherWay(Route route) {
        Direction direction = getDirection(route);
        return rules.getConditions(direction).cut()
                || rules.getConditions(direction.reversed()).cut();
    }

    ChannelFuture getOrCreateProxy(Route route) {
        return proxies.computeIfAbsent(route, this::bindProxy);
    }

    void applyRules() {
        List.copyOf(connections).forEach(ProxyConnection::applyRules);
    }

    List<ProxyConnection> getConnections(Direction requestDirection) {
        return connections.stream()
                .filter(connection -> requestDirection.matches(connection.getDirection()))
                .toList();
    }

    void remove(ProxyConnection connection) {
        connections.remove(connection);
    }

    void heal(Direction direction) {
        rules.heal(direction);
        dropRules.stream()
                .filter(rule -> direction.matches(rule.requestDirection()))
                .forEach(rule -> rule.replyDropped().cancel(false));
    }

    void addDropRule(ReplyDropRule rule) {
        dropRules.add(rule);
    }

    boolean hasDropRules() {
        dropRules.removeIf(rule -> rule.replyDropped().isDone());
        return !dropRules.isEmpty();
    }

    /** Removes and returns the oldest rule that matches {@code request}, or returns null if none matches. */
    @Nullable
    ReplyDropRule takeMatchingDropRule(Direction direction, String request) {
        for (int i = 0; i < dropRules.size(); i++) {
            if (dropRules.get(i).matchesRequest(direction, request)) {
                return dropRules.remove(i);
            }
        }
        return null;
    }

    private ChannelFuture bindProxy(Route route) {
        // The seed depends on the endpoint names and not on the ports, which differ between runs.
        Direction direction = getDirection(route);
        Random random =
                new Random(31 * seed + List.of(direction.from(), direction.to()).hashCode());
        return new ServerBootstrap()
                .group(eventLoop)
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel client) {
                        ProxyConnection connection = new ProxyConnection(ProxyRegistry.this, route, client, random);
                        connections.add(connection);
                        connection.applyRules();
                    }
                })
                .bind(ReservedPort.HOST, 0);
    }
}
