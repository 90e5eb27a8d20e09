package io.ringstream.internal.client;

import io.ringstream.ClientHealth;
import io.ringstream.ClusterStatus;
import io.ringstream.RingstreamException;
import io.ringstream.StreamActivity;
import io.ringstream.StreamInfo;
import io.ringstream.StreamOptions;
import io.ringstream.internal.engine.ProtocolEngine;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.produce.ProducerManager;
import io.ringstream.membership.GossipKey;
import java.util.List;

/** The blocking operations on a whole cluster. Those that call the nodes fail like {@link Client#callOnLoop}. Thread-safe. */
public final class ClusterOperations {
    private final Client client;
    private final ProtocolEngine engine;

    /**
     * Creates the operations.
     *
     * @param client the client that runs them
     */
    public ClusterOperations(Client client) {
        this.client = client;
        this.engine = client.getEngine();
    }

    /**
     * Creates a stream unless it exists. If it is deleted later, this client's next publish recreates it with the same
     * options.
     *
     * @param name the stream's name
     * @param options the stream's options
     * @throws RingstreamException with {@code CONFLICT} if the stream exists with other options
     */
    public void createStream(String name, StreamOptions options) {
        client.callOnLoop(() -> engine.getAdminServices().getStreamAdmin().createStream(name, options));
        engine.getProducerManager().getStreamProducer(name).setCreationOptions(options);
    }

    /** {@return the definitions of all streams, read from the nodes} */
    public List<StreamInfo> listStreams() {
        return client.callOnLoop(engine.getAdminServices().getStreamAdmin()::listStreams);
    }

    /** {@return the status of all nodes, agents and replicas, read from the nodes} */
    public ClusterStatus fetchStatus() {
        return client.callOnLoop(engine.getAdminServices()::collectStatus);
    }

    /** {@return the record counts and the lag of all streams, read from the nodes} */
    public List<StreamActivity> fetchActivity() {
        return client.callOnLoop(engine.getAdminServices()::collectActivity);
    }

    /** {@return the client's health, which is {@code DOWN} if the event loop does not respond within seconds} */
    public ClientHealth checkHealth() {
        return client.queryLoop(engine::getHealth, engine::createDownHealth);
    }

    /**
     * Waits until every earlier publish has an outcome.
     *
     * @throws IllegalStateException if the calling thread runs a callback of a publish
     */
    public void flush() {
        ProducerManager producer = engine.getProducerManager();
        if (producer.isCallbackThread()) {
            throw new IllegalStateException(
                    "a publish's callback cannot flush, because its thread also completes the other publishes");
        }
        client.callOnLoop(producer::flush);
    }

    /** {@return the cluster's gossip key in its text form} */
    public String getGossipKey() {
        ClusterState state = engine.getContext().stateStore().getState();
        return GossipKey.of(state.gossipKey().toByteArray()).encode();
    }

    /** {@return the client's id in gossip} */
    public String getAgentId() {
        return engine.getContext().membership().getAgentId();
    }
}
