package io.ringstream.it.failures;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Group;
import io.ringstream.PartitionListener;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.testkit.Child;
import io.ringstream.testkit.RedisServer;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.instruction.InvokeInstruction;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A process whose protobuf runtime lacks a method that only the commit of a failed record calls. */
class LinkageErrorTest {
    @Test
    void unencodableCommitReleasesPartitionAndRecordIsRetried(@TempDir Path directory) throws IOException {
        writeUnlinkableClass(directory);
        Path log = directory.resolve("consumer.log");
        try (RedisServer server = RedisServer.start()) {
            List<String> command = new ArrayList<>(Child.buildJavaCommand(List.of(), Consumer.class, server.uri()));
            int classPathIndex = command.indexOf("-cp") + 1;
            command.set(classPathIndex, directory + File.pathSeparator + command.get(classPathIndex));
            try (Child consumer = Child.start(log, command)) {
                assertEquals("[assigned, failed, revoked, assigned, handled]", consumer.readLine());
                String health = consumer.readLine();
                assertTrue(health.contains("DEGRADED") && health.contains("NoSuchMethodError"), health);
            }
        }
        String logged = Files.readString(log);
        assertTrue(logged.contains("Unexpected failure in group 'billing' of stream 'orders'"), logged);
        assertTrue(
                logged.contains("java.lang.NoSuchMethodError")
                        && logged.contains(CommittedPosition.class.getSimpleName() + ".toMessage"),
                logged);
    }

    private static void writeUnlinkableClass(Path directory) throws IOException {
        Path file = directory.resolve(CommittedPosition.class.getName().replace('.', '/') + ".class");
        Files.createDirectories(file.getParent());
        var isRenamed = new AtomicBoolean();
        ClassTransform renameCall = ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof InvokeInstruction call && call.name().equalsString("addFailedRecords")) {
                code.invokevirtual(call.owner().asSymbol(), "missingMethod", call.typeSymbol());
                isRenamed.set(true);
            } else {
                code.with(element);
            }
        });
        try (InputStream original =
                CommittedPosition.class.getResourceAsStream(CommittedPosition.class.getSimpleName() + ".class")) {
            Files.write(file, ClassFile.of().transformClass(ClassFile.of().parse(original.readAllBytes()), renameCall));
        }
        assertTrue(isRenamed.get(), "CommittedPosition has no call of addFailedRecords");
    }

    static final class Consumer {
        private Consumer() {}

        public static void main(String[] uris) {
            List<String> events = new CopyOnWriteArrayList<>();
            var failed = new AtomicBoolean();
            try (Ringstream cluster = Ringstream.connect(uris)) {
                RecordStream orders =
                        cluster.stream("orders", StreamOptions.defaults().withPartitions(1));
                orders.add("key", Map.of());
                // The back-off is longer than the test, so only a new lease can retry the record.
                Group group = orders.group("billing").backOff(Duration.ofHours(1), Duration.ofHours(1));
                group.listener(createRecordingListener(events)).subscribe(_ -> {
                    boolean firstCall = !failed.getAndSet(true);
                    events.add(firstCall ? "failed" : "handled");
                    if (firstCall) {
                        throw new IllegalStateException("first call");
                    }
                });
                await("the commit")
                        .ignoreExceptions()
                        .until(() -> group.describe().lag() == 0);
                System.out.println(events);
                System.out.println(cluster.health());
            }
        }

        private static PartitionListener createRecordingListener(List<String> events) {
            return new PartitionListener() {
                @Override
                public void assigned(int partition, long fencingToken) {
                    events.add("assigned");
                }

                @Override
                public void revoked(int partition) {
                    events.add("revoked");
                }
            };
        }
    }
}
