#pragma once

#include "io/formats/pickle/cursor.h"
#include "io/formats/pickle/opcodes.h"
#include "io/formats/pickle/pickle.h"
#include "model/core/limits.h"

#include <map>

namespace tl::io::pickle {

/// The stack machine that a pickle is a program for, except that every call merely builds an `Object`.
class Machine {
public:
    Machine(Pickle& pickle, std::uint64_t offset, std::stop_token stop);
    /// Runs up to a STOP, and returns the value on the stack.
    Value run();
    std::uint64_t position() const { return m_cursor.position(); }

private:
    static constexpr std::size_t longestNameOrNumber = 4096;
    static constexpr std::size_t longestTextLine = limits::pickleMemoryBytes / 4;
    static constexpr std::size_t allocationOverhead = 16;
    /// A growing vector holds up to twice what it uses, and its old block too while it moves.
    static constexpr std::size_t growingSlotCost = 2 * sizeof(Value);

    // Each handles one family of opcodes, and returns false for the others.
    bool runNumber(Op op);
    bool runString(Op op);
    bool runContainer(Op op);
    bool runCall(Op op);
    bool runBookkeeping(Op op);

    template <class Node>
    Value make(Node node)
    {
        charge(sizeof(Node) + allocationOverhead);
        return Value(&std::get<std::deque<Node>>(m_pickle.m_nodes).emplace_back(std::move(node)));
    }

    void charge(std::uint64_t bytes);

    void push(Value value);
    Value pop();
    const Value& top() const;
    std::vector<Value> popValues(std::size_t count);
    std::vector<Value> popToMark();

    void pushDecimal(std::string digits);
    void pushLong(std::uint64_t byteCount);
    void pushText(std::uint64_t byteCount, bool isRaw);
    void pushBytes(std::uint64_t byteCount);
    void pushSequence(Sequence::Kind kind, std::vector<Value> items);
    void pushCall(Value callee, Value arguments, Object::Made made);
    Value textLine(std::string (*parse)(std::string_view), bool isRaw);
    Value makeGlobal(std::string_view module, std::string_view name);
    Value readGlobal();
    /// joblib writes the data of an array straight after its description, between two opcodes.
    void readJoblibData(Object& wrapper);

    void append(const std::vector<Value>& items);
    void setItems(const std::vector<Value>& keysAndValues);
    std::uint64_t memoIndexLine();
    void remember(std::uint64_t index);
    Value recall(std::uint64_t index) const;

    Pickle& m_pickle;
    Cursor m_cursor;
    std::stop_token m_stop;
    std::vector<Value> m_stack;
    std::vector<std::size_t> m_marks;
    /// Picklers number the memo in sequence. Any other index goes to the map, so it cannot claim much memory.
    std::vector<Value> m_memo;
    std::map<std::uint64_t, Value> m_scatteredMemo;
    std::uint64_t m_memoryUsed = 0;
    std::uint64_t m_steps = 0;
    bool m_isInsideJoblibArray = false;
};

} // namespace tl::io::pickle
