package io.ringstream.cli.demo;

import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisServer;
import java.util.List;

/** The Redis servers of a demo. A method that starts or reconfigures a server throws {@link IllegalStateException} if that fails. */
sealed interface DemoServers extends AutoCloseable permits StandaloneServers, ShardedServers {
    /** The number of nodes before one is added. */
    int INITIAL_NODE_COUNT = 3;

    /** Describes what {@link #start} starts. */
    String getDescription();

    void start();

    /** Returns the addresses that a client is configured with. The last one is not that of the killed server. */
    List<String> listUris();

    List<RedisServer> listServers();

    /** Adds one node, and returns a sentence that describes the change. */
    String addNode(Ringstream client);

    /** Returns the server to kill, which is that of the first node. */
    default RedisServer getFirstServer() {
        return listServers().getFirst();
    }

    /** Returns whether a Redis replica replaces the killed server, so that its node rejoins. */
    boolean hasReplicas();

    @Override
    void close();
}
