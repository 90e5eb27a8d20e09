package io.ringstream.membership;

import io.ringstream.membership.internal.codec.Addresses;
import io.ringstream.membership.internal.codec.Limits;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Resolves host names. DNS and the user's {@code router} can block, so they run outside the event loop. */
final class AddressResolver {
    /** Resolves a host name to all of its addresses. Tests replace it. */
    interface NameService {
        InetAddress[] resolve(String host) throws UnknownHostException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    private final List<InetSocketAddress> seeds;
    private final NameService nameService;
    private final @Nullable UnaryOperator<InetSocketAddress> router;
    private final AgentExecutors executors;
    private final AtomicBoolean refreshScheduled = new AtomicBoolean();
    private final Set<String> unresolvedHosts = new HashSet<>();

    AddressResolver(
            List<String> seeds,
            NameService nameService,
            @Nullable UnaryOperator<InetSocketAddress> router,
            AgentExecutors executors) {
        this.seeds = seeds.stream().map(Addresses::parse).toList();
        this.nameService = nameService;
        this.router = router;
        this.executors = executors;
    }

    /** Returns the socket address to connect to for a member's advertised {@code address}. */
    CompletableFuture<InetSocketAddress> resolveAddress(String address) {
        InetSocketAddress parsed = Addresses.parse(address);
        if (router == null && !parsed.isUnresolved()) {
            return CompletableFuture.completedFuture(parsed);
        }
        return CompletableFuture.supplyAsync(() -> resolveAndMap(parsed), executors.lookupExecutor);
    }

    /** Returns the seeds that are IP addresses. */
    Set<String> getLiteralSeeds() {
        Set<String> literals = new HashSet<>();
        seeds.stream().filter(seed -> !seed.isUnresolved()).forEach(seed -> literals.add(Addresses.format(seed)));
        return literals;
    }

    /**
     * Resolves the seeds' host names in the background, and passes the addresses of all seeds to {@code onResolved}.
     */
    void refreshSeeds(Consumer<Set<String>> onResolved) {
        if (seeds.stream().anyMatch(InetSocketAddress::isUnresolved) && refreshScheduled.compareAndSet(false, true)) {
            executors.seedLookupExecutor.execute(() -> {
                refreshScheduled.set(false);
                Set<String> addresses = getLiteralSeeds();
                seeds.stream().filter(InetSocketAddress::isUnresolved).forEach(seed -> resolveSeed(seed, addresses));
                onResolved.accept(addresses);
            });
        }
    }

    private void resolveSeed(InetSocketAddress seed, Set<String> addresses) {
        try {
            for (InetAddress address : nameService.resolve(seed.getHostString())) {
                if (addresses.size() < Limits.MAX_SEEDS) {
                    addresses.add(Addresses.format(new InetSocketAddress(address, seed.getPort())));
                }
            }
            unresolvedHosts.remove(seed.getHostString());
        } catch (UnknownHostException e) {
            if (unresolvedHosts.add(seed.getHostString())) {
                LOG.warn("The seed {} does not resolve; the agent will retry", seed.getHostString());
            }
        }
    }

    private InetSocketAddress resolveAndMap(InetSocketAddress address) {
        try {
            InetSocketAddress resolved = address.isUnresolved()
                    ? new InetSocketAddress(nameService.resolve(address.getHostString())[0], address.getPort())
                    : address;
            return router == null ? resolved : router.apply(resolved);
        } catch (UnknownHostException e) {
            throw new CompletionException(e);
        }
    }
}
