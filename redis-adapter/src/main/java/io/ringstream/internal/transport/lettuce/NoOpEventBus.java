package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.event.Event;
import io.lettuce.core.event.EventBus;
import reactor.core.publisher.Flux;

/** Discards Lettuce's events. They have no subscriber, and the default bus would initialize Java Flight Recorder for them. */
final class NoOpEventBus implements EventBus {
    @Override
    public Flux<Event> get() {
        return Flux.never();
    }

    @Override
    public void publish(Event event) {}
}
