package io.ringstream.membership;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.proto.Gossip.Frame;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FuzzTest {
    private static final int RUNS = Integer.getInteger("fuzz.runs", 15_000);

    @Test
    void arbitraryInputDoesNotCrashDecodersOrProtocol(@TempDir Path directory) throws Exception {
        Path corpus = Files.createDirectory(directory.resolve("corpus"));
        List<Frame> samples = SampleFrames.createValidFrames();
        for (int i = 0; i < samples.size(); i++) {
            Files.write(corpus.resolve("sample-" + i), samples.get(i).toByteArray());
        }
        ProcessRunner.runToCompletion(
                directory,
                Duration.ofSeconds(120 + RUNS / 200),
                ProcessRunner.buildJavaCommand(
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + DecoderFuzzer.class.getName(),
                        "--instrumentation_includes=io.ringstream.**:io.netty.util.NetUtil",
                        "--custom_hook_includes=io.ringstream.**",
                        "-seed=" + Long.getLong("fuzz.seed", 1),
                        "-runs=" + RUNS,
                        "-max_len=512",
                        "-len_control=0",
                        "corpus"));
        String log = Files.readString(directory.resolve("stderr"));
        System.out.println(log);
        assertTrue(log.contains("Done " + RUNS + " runs"), log);
    }
}
