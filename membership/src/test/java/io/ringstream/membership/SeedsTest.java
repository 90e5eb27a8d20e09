package io.ringstream.membership;

import static io.ringstream.membership.AgentExtension.waitForMembership;
import static io.ringstream.membership.AgentExtension.waitUntil;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SeedsTest {
    @RegisterExtension
    final AgentExtension agents = new AgentExtension();

    @Test
    void unresolvedSeedIsRetriedAndAllItsAddressesAreJoined() throws UnknownHostException {
        Agent a = agents.start();
        Agent b = agents.start();
        // Not every system has these two loopback addresses, so the router maps them to the bound addresses.
        InetAddress[] seedAddresses = {InetAddress.getByName("127.0.0.2"), InetAddress.getByName("127.0.0.3")};
        Map<InetAddress, InetSocketAddress> boundAddresses =
                Map.of(seedAddresses[0], a.boundAddress(), seedAddresses[1], b.boundAddress());
        AtomicInteger lookupCount = new AtomicInteger();
        Agent joiner = agents.start(builder -> builder.seeds(List.of("agents.test:7946"))
                .router(address -> boundAddresses.getOrDefault(address.getAddress(), address))
                .resolver(name -> {
                    if (lookupCount.incrementAndGet() == 1) {
                        throw new UnknownHostException(name);
                    }
                    return seedAddresses;
                }));
        waitForMembership(List.of(a, b, joiner));
    }

    @Test
    void blockedSeedLookupDoesNotDelayOtherConnections() {
        CompletableFuture<InetAddress[]> lookupResult = new CompletableFuture<>();
        AtomicInteger lookupCount = new AtomicInteger();
        Agent blockedAgent = agents.start(builder -> builder.seeds(List.of("slow.test:7946"))
                .router(UnaryOperator.identity())
                .resolver(name -> {
                    lookupCount.incrementAndGet();
                    return lookupResult.join();
                }));
        try {
            waitUntil(() -> lookupCount.get() > 0);
            waitForMembership(List.of(blockedAgent, agents.startAndJoin(blockedAgent)));
        } finally {
            lookupResult.complete(new InetAddress[0]);
        }
    }

    @Test
    void lateSeedIsJoinedAndBlankSeedsAreIgnored() {
        Agent stopped = agents.start();
        InetSocketAddress address = stopped.boundAddress();
        stopped.close();
        Agent joiner = agents.start(
                builder -> builder.seeds(List.of("", " " + stopped.self().address() + "\r")));
        Agent seed = agents.start(builder -> builder.bind(address));
        waitForMembership(List.of(joiner, seed));
    }
}
