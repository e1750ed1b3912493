// The twin of reference.py in plain C++: `port OUTPUT [--bug] [--gelu-bug] [--follow REFERENCE]`. Both bugs are
// classics. With the first, layer 2 merges its attention heads without transposing them back. With the second, layer 3
// takes the tanh approximation of GELU.
#include <tensorloupe/recorder.h>

#include <iostream>
#include <numeric>

namespace {

constexpr int width = 32;
constexpr int heads = 4;
constexpr int layers = 4;
constexpr int tokens = 24;
constexpr int vocabulary = 96;
constexpr int headWidth = width / heads;

struct Matrix {
    Matrix(int rowCount, int columnCount) : rows(rowCount), columns(columnCount), values(rows * columns) {}

    float* operator[](int row) { return &values[row * columns]; }
    const float* operator[](int row) const { return &values[row * columns]; }

    int rows;
    int columns;
    std::vector<float> values;
};

struct Bugs {
    bool heads = false;
    bool gelu = false;
};

float gelu(float x, bool approximates)
{
    return x *
           (1 + (approximates ? std::tanh(0.7978846F * (x + 0.044715F * x * x * x)) : std::erf(x / std::sqrt(2.0F)))) /
           2;
}

class Network {
public:
    explicit Network(const tensorloupe::RecorderOptions& options) : recorder(options) {}

    void run(Bugs bugs)
    {
        std::array<std::int64_t, tokens> ids{};
        const Matrix embedding = nextWeights(vocabulary, width);
        Matrix x(tokens, width);
        for (int token = 0; token < tokens; ++token) {
            ids[token] = token * 7 % vocabulary;
            std::copy_n(embedding[token * 7 % vocabulary], width, x[token]);
        }
        recorder.record("inputs.tokens", ids.data(), tensorloupe::DType::I64, {tokens});
        recorded("embedding", x);
        for (int layer = 0; layer < layers; ++layer)
            x = block("layers." + std::to_string(layer), x, {bugs.heads && layer == 2, bugs.gelu && layer == 3});
        linear("head", x, vocabulary);
    }

    tensorloupe::HookRecorder recorder;

private:
    Matrix recorded(const std::string& name, Matrix x)
    {
        // In a plain run this only records.
        recorder.follow(name, x.values.data(), tensorloupe::DType::F32, {x.rows, x.columns});
        return x;
    }

    Matrix nextWeights(int rows, int columns)
    {
        Matrix weights(rows, columns);
        for (float& weight : weights.values)
            weight = (static_cast<float>(m_random() % 1024) - 512) / 2048;
        return weights;
    }

    Matrix linear(const std::string& name, const Matrix& x, int outputs)
    {
        const Matrix weights = nextWeights(outputs, x.columns);
        Matrix y(x.rows, outputs);
        for (int row = 0; row < x.rows; ++row) {
            for (int output = 0; output < outputs; ++output)
                y[row][output] = std::inner_product(x[row], x[row] + x.columns, weights[output], 0.0F);
        }
        return recorded(name, y);
    }

    Matrix normalized(const std::string& name, Matrix x)
    {
        for (int token = 0; token < tokens; ++token) {
            float* row = x[token];
            const float mean = std::accumulate(row, row + width, 0.0F) / width;
            std::for_each(row, row + width, [&](float& value) { value -= mean; });
            const float spread = std::sqrt(std::inner_product(row, row + width, row, 0.0F) / width + 1e-5F);
            std::for_each(row, row + width, [&](float& value) { value /= spread; });
        }
        return recorded(name, x);
    }

    Matrix attention(const std::string& name, const Matrix& x, bool hasBug)
    {
        const Matrix query = linear(name + ".query", x, width);
        const Matrix key = linear(name + ".key", x, width);
        const Matrix value = linear(name + ".value", x, width);
        Matrix context(tokens, width);
        for (int head = 0; head < heads; ++head) {
            const int first = head * headWidth;
            for (int token = 0; token < tokens; ++token) {
                std::vector<float> scores;
                for (int seen = 0; seen <= token; ++seen) {
                    const float match = std::inner_product(query[token] + first, query[token] + first + headWidth,
                                                           key[seen] + first, 0.0F);
                    scores.push_back(std::exp(match / std::sqrt(float{headWidth})));
                }
                const float total = std::accumulate(scores.begin(), scores.end(), 0.0F);
                float* mixed = hasBug ? &context.values[(head * tokens + token) * headWidth] : context[token] + first;
                for (int seen = 0; seen <= token; ++seen) {
                    for (int i = 0; i < headWidth; ++i)
                        mixed[i] += scores[seen] / total * value[seen][first + i];
                }
            }
        }
        return linear(name + ".output", recorded(name + ".context", context), width);
    }

    Matrix block(const std::string& name, Matrix x, Bugs bugs)
    {
        const auto addToX = [&](const Matrix& y) {
            std::transform(x.values.begin(), x.values.end(), y.values.begin(), x.values.begin(), std::plus<>());
        };
        addToX(attention(name + ".attention", normalized(name + ".attention_norm", x), bugs.heads));
        Matrix hidden = linear(name + ".up", normalized(name + ".mlp_norm", x), 2 * width);
        for (float& value : hidden.values)
            value = gelu(value, bugs.gelu);
        addToX(linear(name + ".down", recorded(name + ".activation", hidden), width));
        return recorded(name, x);
    }

    std::minstd_rand m_random;
};

} // namespace

int main(int argc, char** argv)
try {
    const std::string usage = "usage: port OUTPUT [--bug] [--gelu-bug] [--follow REFERENCE]";
    if (argc < 2)
        throw std::invalid_argument(usage);
    Bugs bugs;
    tensorloupe::RecorderOptions options;
    for (int i = 2; i < argc; ++i) {
        const std::string flag = argv[i];
        if (flag == "--bug")
            bugs.heads = true;
        else if (flag == "--gelu-bug")
            bugs.gelu = true;
        else if (flag == "--follow" && ++i < argc)
            options.follow = argv[i];
        else
            throw std::invalid_argument(usage);
    }
    Network network(options);
    network.run(bugs);
    network.recorder.write(argv[1]);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
