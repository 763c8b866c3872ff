package arrax;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.engine.EngineException;
import ai.djl.mxnet.engine.MxSymbolBlock;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.translate.NoopTranslator;
import ai.djl.util.PairList;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.After;
import org.junit.BeforeClass;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

public class EngineTest {
    private static final Path MODELS = Path.of(System.getProperty("models"));

    @Rule public final TemporaryFolder folder = new TemporaryFolder();
    private final NDManager manager = NDManager.newBaseManager();

    @BeforeClass
    public static void theLibraryIsOurs() {
        assertEquals("true", System.getenv("DJL_OFFLINE"));
        assertEquals("true", System.getenv("OPT_OUT_TRACKING"));
        Engine engine = Engine.getInstance();
        assertTrue(engine.toString().contains(System.getenv("MXNET_LIBRARY_PATH")));
        assertTrue(engine.hasCapability("ARRAX"));
    }

    @After
    public void freeArrays() {
        manager.close();
    }

    @Test
    public void arrays() {
        NDArray x = manager.arange(6f).reshape(2, 3);
        NDArray transposed = x.transpose();
        x.set(new NDIndex(":, 1"), -1);
        assertHolds(x.addi(1).dot(transposed), 6, 18, 12, 42);
        assertHolds(manager.create(new int[] {1, 2}).mul(0.5), 0.5f, 1);
        Exception error = assertThrows(EngineException.class, () -> x.add(transposed));
        assertTrue(error.getMessage().contains("(3, 2)"));
    }

    @Test
    public void operatorsThatMxnetLacks() {
        PairList<String, Object> parameters = new PairList<>(List.of("axis"), List.of(0));
        NDList x = new NDList(manager.create(new float[] {2, 3, 4}));
        assertHolds(manager.invoke("np.cumprod", x, parameters).head(), 2, 6, 24);
    }

    @Test
    public void sparseArraysAndGradients() {
        FloatBuffer values = FloatBuffer.wrap(new float[] {7, 8});
        long[] starts = {0, 1, 2};
        NDArray csr = manager.createCSR(values, starts, new long[] {2, 0}, new Shape(2, 3));
        assertHolds(csr.toDense(), 0, 0, 7, 8, 0, 0);
        NDArray weights = manager.ones(new Shape(3, 1));
        weights.setRequiresGradient(true);
        try (GradientCollector collector = Engine.getInstance().newGradientCollector()) {
            collector.backward(csr.dot(weights));
        }
        assertHolds(weights.getGradient(), 8, 0, 7);
    }

    @Test
    public void anMlpLearnsExclusiveOr() throws Exception {
        Engine.getInstance().setRandomSeed(1);
        NDArray points = manager.randomNormal(new Shape(512, 2));
        NDArray labels = points.prod(new int[] {1}).gt(0).toType(DataType.INT64, false);
        ArrayDataset data =
                new ArrayDataset.Builder()
                        .setData(points)
                        .optLabels(labels)
                        .setSampling(64, true)
                        .build();
        try (Model model = Model.newInstance("mlp")) {
            model.setBlock(
                    new SequentialBlock()
                            .add(Linear.builder().setUnits(32).build())
                            .add(Activation::relu)
                            .add(Linear.builder().setUnits(2).build()));
            try (Trainer trainer = trainer(model, Loss.softmaxCrossEntropyLoss())) {
                trainer.initialize(new Shape(1, 2));
                EasyTrain.fit(trainer, 20, data, null);
                NDArray isRight = trainer.evaluate(new NDList(points)).head().argMax(1).eq(labels);
                assertTrue(isRight.sum().getLong() > 0.95 * 512);
            }
        }
    }

    @Test
    public void exportedModelsGiveMxnetsOutputs() throws Exception {
        List<String> names;
        try (var files = Files.list(MODELS)) {
            names = files.map(file -> file.getFileName().toString())
                    .filter(file -> file.endsWith("-symbol.json"))
                    .map(file -> file.replace("-symbol.json", ""))
                    .toList();
        }
        assertFalse(names.isEmpty());
        for (String name : names) {
            try (Model model = Model.newInstance(name)) {
                model.load(MODELS);
                checkOutputs(model, name);
            }
        }
    }

    @Test
    public void anExportedModelCanBeTunedAndSaved() throws Exception {
        Path saved = folder.getRoot().toPath();
        NDList inputs = new NDList(recorded("mlp").get("data"));
        try (Model model = Model.newInstance("mlp"); Model again = Model.newInstance("mlp")) {
            model.load(MODELS);
            MxSymbolBlock block = (MxSymbolBlock) model.getBlock();
            block.removeLastBlock();
            block.freezeParameters(false);
            Loss loss = Loss.l2Loss();
            try (Trainer trainer = trainer(model, loss)) {
                NDList target = new NDList(trainer.evaluate(inputs).head().add(1));
                trainer.initialize(inputs.head().getShape());
                for (int step = 0; step < 50; step++) {
                    try (GradientCollector collector = trainer.newGradientCollector()) {
                        collector.backward(loss.evaluate(target, trainer.forward(inputs)));
                    }
                    trainer.step();
                }
                NDList tuned = trainer.evaluate(inputs);
                assertTrue(loss.evaluate(target, tuned).getFloat() < 0.1);
                model.save(saved, "mlp");
                again.setBlock(new MxSymbolBlock(again.getNDManager()));
                again.load(saved);
                assertEquals(tuned.head(), predict(again, inputs).head());
            }
        }
    }

    private static void assertHolds(NDArray array, float... expected) {
        assertArrayEquals(expected, array.toFloatArray(), 0);
    }

    private void checkOutputs(Model model, String name) throws Exception {
        NDList recorded = recorded(name);
        NDList inputs =
                new NDList(recorded.stream().filter(x -> x.getName().startsWith("data")).toList());
        NDList outputs = predict(model, inputs);
        assertEquals(name, recorded.size() - inputs.size(), outputs.size());
        for (int at = 0; at < outputs.size(); at++) {
            NDArray expected = recorded.get("output" + at);
            assertEquals(name, expected.getShape(), outputs.get(at).getShape());
            assertTrue(name, outputs.get(at).allClose(expected, 1e-4, 1e-5, false));
        }
    }

    private NDList recorded(String name) throws Exception {
        return manager.load(MODELS.resolve(name + ".expected.npz"));
    }

    private static NDList predict(Model model, NDList inputs) throws Exception {
        try (var predictor = model.newPredictor(new NoopTranslator())) {
            return predictor.predict(inputs);
        }
    }

    private static Trainer trainer(Model model, Loss loss) {
        Optimizer adam = Optimizer.adam().optLearningRateTracker(Tracker.fixed(0.01f)).build();
        return model.newTrainer(new DefaultTrainingConfig(loss).optOptimizer(adam));
    }
}
