package io.ringstream.membership;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The validated settings of an {@link Agent.Builder}, with the defaults applied. */
record AgentConfig(
        String cluster,
        GossipKey key,
        String id,
        InetSocketAddress bind,
        @Nullable String advertise,
        List<String> seeds,
        Preset preset,
        Map<String, String> metadata,
        Probe probe,
        @Nullable UnaryOperator<InetSocketAddress> router,
        AddressResolver.NameService nameService,
        List<Consumer<Change>> listeners) {}
