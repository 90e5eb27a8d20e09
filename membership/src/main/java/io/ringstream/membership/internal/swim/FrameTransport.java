package io.ringstream.membership.internal.swim;

import io.ringstream.membership.internal.codec.FrameSender;
import io.scalecube.cluster.transport.api.Message;
import io.scalecube.cluster.transport.api.Transport;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Implements scalecube's transport with a {@link FrameSender}. A failed send appears as a request timeout. */
final class FrameTransport implements Transport {
    private final String address;
    private final FrameSender frameSender;
    private final MessageConverter converter;
    private final Sinks.Many<Message> inboundMessages =
            Sinks.unsafe().many().multicast().directBestEffort();

    FrameTransport(String address, FrameSender frameSender, MessageConverter converter) {
        this.address = address;
        this.frameSender = frameSender;
        this.converter = converter;
    }

    void deliver(Message message) {
        var _ = inboundMessages.tryEmitNext(message);
    }

    @Override
    public Mono<Void> send(String toAddress, Message message) {
        return Mono.fromRunnable(() -> frameSender.send(toAddress, converter.toFrame(message)));
    }

    /** Subscribing after the send cannot miss the reply, because the same thread delivers it. */
    @Override
    public Mono<Message> requestResponse(String toAddress, Message request) {
        return send(toAddress, request)
                .then(listen().filter(reply -> request.correlationId().equals(reply.correlationId()))
                        .next());
    }

    @Override
    public Flux<Message> listen() {
        return inboundMessages.asFlux();
    }

    @Override
    public String address() {
        return address;
    }

    @Override
    public Mono<Transport> start() {
        return Mono.just(this);
    }

    @Override
    public Mono<Void> stop() {
        return Mono.empty();
    }

    @Override
    public boolean isStopped() {
        return false;
    }
}
