package io.ringstream.spring.application;

import com.google.protobuf.StringValue;
import io.ringstream.spring.RingstreamListener;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Component;

/** A listener for the application's own protobuf messages, which blocks on one item and throws on another. */
@Component
class Shipping {
    static final String SLOW_ITEM = "slow";
    static final String FAILING_ITEM = "failing";
    static final int FAILURE_COUNT = 3;

    final Set<String> shippedItems = ConcurrentHashMap.newKeySet();
    final CountDownLatch slowCallRelease = new CountDownLatch(1);
    final AtomicInteger failingItemAttempts = new AtomicInteger();

    @RingstreamListener(stream = "shipments", group = "shipping", concurrency = "4")
    void shipItem(StringValue item) throws InterruptedException {
        if (item.getValue().equals(SLOW_ITEM)) {
            slowCallRelease.await();
        } else if (item.getValue().equals(FAILING_ITEM) && failingItemAttempts.incrementAndGet() <= FAILURE_COUNT) {
            throw new IllegalStateException("injected failure");
        }
        shippedItems.add(item.getValue());
    }
}
