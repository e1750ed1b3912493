#include "io/formats/pickle/machine.h"

#include "io/formats/pickle/literals.h"
#include "model/core/error.h"
#include "model/core/limits.h"

#include <fmt/core.h>

namespace tl::io::pickle {

Machine::Machine(Pickle& pickle, std::uint64_t offset, std::stop_token stop)
    : m_pickle(pickle), m_cursor(pickle.source(), offset), m_stop(std::move(stop))
{
}

Value Machine::run()
{
    std::uint64_t start = m_cursor.position();
    try {
        for (;; start = m_cursor.position()) {
            if (++m_steps % 65536 == 0)
                throwIfStopped(m_stop);
            if (m_steps > limits::pickleSteps)
                limits::refuse("pickle instructions", limits::pickleSteps);
            const auto op = static_cast<Op>(m_cursor.byte());
            if (op == Op::Stop)
                return pop();
            m_pickle.m_opcodesUsed[static_cast<std::size_t>(op)] = true;
            if (!runBookkeeping(op) && !runNumber(op) && !runContainer(op) && !runString(op) && !runCall(op))
                throw Error(fmt::format("0x{:02x} is not an opcode; the data is corrupt", static_cast<unsigned>(op)));
        }
    } catch (const Error& error) {
        throw Error(fmt::format("pickle, at byte {}: {}", start, error.cause()));
    }
}

void Machine::charge(std::uint64_t bytes)
{
    if (bytes > limits::pickleMemoryBytes - m_memoryUsed)
        limits::refuse("bytes of memory for its objects", limits::pickleMemoryBytes);
    m_memoryUsed += bytes;
}

void Machine::push(Value value)
{
    if (m_stack.size() == m_stack.capacity())
        charge(m_stack.size() * growingSlotCost);
    m_stack.push_back(value);
}

Value Machine::pop()
{
    const Value value = top();
    m_stack.pop_back();
    return value;
}

const Value& Machine::top() const
{
    if (m_stack.size() == (m_marks.empty() ? 0 : m_marks.back()))
        throw Error("the stack is empty; the data is corrupt");
    return m_stack.back();
}

std::vector<Value> Machine::popValues(std::size_t count)
{
    std::vector<Value> values(count);
    while (count > 0)
        values[--count] = pop();
    return values;
}

std::vector<Value> Machine::popToMark()
{
    if (m_marks.empty())
        throw Error("a MARK is missing; the data is corrupt");
    std::vector<Value> values = popValues(m_stack.size() - m_marks.back());
    m_marks.pop_back();
    return values;
}

void Machine::pushDecimal(std::string digits)
{
    if (digits == "00" || digits == "01")
        return push(Value(digits == "01"));
    if (digits.ends_with('L'))
        digits.pop_back();
    if (const auto value = parseDecimal(digits))
        return push(Value(*value));
    charge(digits.size());
    push(make(BigInt{std::move(digits)}));
}

void Machine::pushLong(std::uint64_t byteCount)
{
    m_cursor.require(byteCount);
    charge(3 * byteCount);
    const std::string bytes = m_cursor.text(byteCount);
    const auto value = parseTwosComplement(bytes);
    push(value ? Value(*value) : make(BigInt{twosComplementDigits(bytes)}));
}

void Machine::pushText(std::uint64_t byteCount, bool isRaw)
{
    m_cursor.require(byteCount);
    charge(byteCount);
    push(make(Text{m_cursor.text(byteCount), isRaw}));
}

void Machine::pushBytes(std::uint64_t byteCount)
{
    push(make(Bytes{m_cursor.position(), byteCount}));
    m_cursor.skip(byteCount);
}

void Machine::pushSequence(Sequence::Kind kind, std::vector<Value> items)
{
    charge(items.capacity() * sizeof(Value));
    push(make(Sequence{kind, std::move(items)}));
}

void Machine::pushCall(Value callee, Value arguments, Object::Made made)
{
    // Protocols 0 and 1 wrap the class: _reconstructor(class, base, the base's content).
    if (const auto parts = arguments.items(); callee.globalName() == "copyreg._reconstructor" && parts.size() == 3) {
        const Value content = parts[2];
        Object object{.callee = parts[0], .entries = entriesOf(content), .made = Object::Made::ByNew};
        object.items.assign(content.items().begin(), content.items().end());
        charge((object.items.size() + 2 * object.entries.size()) * sizeof(Value));
        if (content.as<Dict>() == nullptr && content.as<Sequence>() == nullptr && !content.isNone())
            object.arguments = make(Sequence{Sequence::Kind::Tuple, {content}});
        return push(make(std::move(object)));
    }
    push(make(Object{.callee = callee, .arguments = arguments, .made = made}));
}

Value Machine::textLine(std::string (*parse)(std::string_view), bool isRaw)
{
    std::string content = parse(m_cursor.line(longestTextLine));
    charge(content.capacity());
    return make(Text{std::move(content), isRaw});
}

Value Machine::makeGlobal(std::string_view module, std::string_view name)
{
    if (module.size() + name.size() > longestNameOrNumber)
        limits::refuse("bytes in the name of a class", longestNameOrNumber);
    if (module == "__builtin__")
        module = "builtins";
    else if (module == "copy_reg")
        module = "copyreg";
    charge(module.size() + name.size());
    return make(Global{fmt::format("{}.{}", module, name), module.size()});
}

Value Machine::readGlobal()
{
    const std::string module = m_cursor.line(longestNameOrNumber);
    return makeGlobal(module, m_cursor.line(longestNameOrNumber));
}

void Machine::append(const std::vector<Value>& items)
{
    Sequence* sequence = top().as<Sequence>();
    Object* object = top().as<Object>();
    if (object == nullptr && (sequence == nullptr || sequence->kind == Sequence::Kind::Tuple))
        throw Error("items are added to something that cannot hold them; the data is corrupt");
    charge(items.size() * growingSlotCost);
    std::vector<Value>& target = object != nullptr ? object->items : sequence->items;
    target.insert(target.end(), items.begin(), items.end());
}

void Machine::setItems(const std::vector<Value>& keysAndValues)
{
    Dict* dict = top().as<Dict>();
    Object* object = top().as<Object>();
    if ((dict == nullptr && object == nullptr) || keysAndValues.size() % 2 != 0)
        throw Error("entries are set on something that cannot hold them; the data is corrupt");
    charge(keysAndValues.size() * growingSlotCost);
    std::vector<Entry>& target = dict != nullptr ? dict->entries : object->entries;
    for (std::size_t i = 0; i < keysAndValues.size(); i += 2)
        target.push_back({keysAndValues[i], keysAndValues[i + 1]});
}

std::uint64_t Machine::memoIndexLine()
{
    return static_cast<std::uint64_t>(parseDecimal(m_cursor.line(longestNameOrNumber)).value_or(-1));
}

void Machine::remember(std::uint64_t index)
{
    if (index < m_memo.size()) {
        m_memo[index] = top();
    } else if (index == m_memo.size() && m_scatteredMemo.empty()) {
        charge(growingSlotCost);
        m_memo.push_back(top());
    } else if (m_scatteredMemo.insert_or_assign(index, top()).second) {
        charge(5 * sizeof(Value));
    }
}

Value Machine::recall(std::uint64_t index) const
{
    if (index < m_memo.size())
        return m_memo[index];
    const auto found = m_scatteredMemo.find(index);
    if (found == m_scatteredMemo.end())
        throw Error(fmt::format("it refers to object {}, which it never defined; the data is corrupt", index));
    return found->second;
}

} // namespace tl::io::pickle
