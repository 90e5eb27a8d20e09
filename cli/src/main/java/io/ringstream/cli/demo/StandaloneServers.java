package io.ringstream.cli.demo;

import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisServer;
import java.util.ArrayList;
import java.util.List;

/** Standalone servers, each of which is a node. */
final class StandaloneServers implements DemoServers {
    private final List<RedisServer> servers = new ArrayList<>();

    @Override
    public String getDescription() {
        return INITIAL_NODE_COUNT + " Redis servers";
    }

    @Override
    public void start() {
        while (servers.size() < INITIAL_NODE_COUNT) {
            servers.add(RedisServer.start());
        }
    }

    @Override
    public List<String> listUris() {
        return servers.stream().map(RedisServer::uri).toList();
    }

    @Override
    public List<RedisServer> listServers() {
        return List.copyOf(servers);
    }

    @Override
    public String addNode(Ringstream client) {
        RedisServer server = RedisServer.start();
        servers.add(server);
        client.nodes().add(server.uri());
        return "Added a fourth node, " + server.address() + ", under load.";
    }

    @Override
    public boolean hasReplicas() {
        return false;
    }

    @Override
    public void close() {
        servers.forEach(RedisServer::close);
    }
}
