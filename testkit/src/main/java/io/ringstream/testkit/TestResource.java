package io.ringstream.testkit;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Closes a {@code @RegisterExtension} field when its scope ends: after the test for an instance field, after the class
 * for a static one. JUnit calls {@code beforeAll} only on the latter, and again for each nested class.
 */
abstract class TestResource implements AutoCloseable, BeforeAllCallback, AfterEachCallback, AfterAllCallback {
    private final AtomicInteger activeClassCount = new AtomicInteger();

    @Override
    public abstract void close();

    /** Called after each test that does not close this resource. */
    void resetBetweenTests() {}

    @Override
    public void beforeAll(ExtensionContext context) {
        activeClassCount.incrementAndGet();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (activeClassCount.get() == 0) {
            close();
        } else {
            resetBetweenTests();
        }
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (activeClassCount.decrementAndGet() == 0) {
            close();
        }
    }
}
