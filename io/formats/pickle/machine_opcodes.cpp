// What each opcode does. machine.cpp has the stack, the memo and the nodes that they work on.
#include "io/formats/pickle/machine.h"

#include "io/formats/pickle/literals.h"
#include "model/core/error.h"
#include "model/core/limits.h"

#include <fmt/core.h>

#include <bit>

namespace tl::io::pickle {

bool Machine::runNumber(Op op)
{
    switch (op) {
    case Op::None:
        push({});
        break;
    case Op::NewTrue:
    case Op::NewFalse:
        push(Value(op == Op::NewTrue));
        break;
    case Op::BinInt1:
        push(Value(std::int64_t{m_cursor.byte()}));
        break;
    case Op::BinInt2:
        push(Value(static_cast<std::int64_t>(m_cursor.littleEndian(2))));
        break;
    case Op::BinInt:
        push(Value(std::int64_t{static_cast<std::int32_t>(m_cursor.littleEndian(4))}));
        break;
    case Op::Int:
    case Op::Long:
        pushDecimal(m_cursor.line(longestNameOrNumber));
        break;
    case Op::Long1:
        pushLong(m_cursor.byte());
        break;
    case Op::Long4:
        pushLong(m_cursor.littleEndian(4));
        break;
    case Op::Float:
        push(Value(parseFloat(m_cursor.line(longestNameOrNumber))));
        break;
    case Op::BinFloat:
        push(Value(std::bit_cast<double>(__builtin_bswap64(m_cursor.littleEndian(8)))));
        break;
    default:
        return false;
    }
    return true;
}

bool Machine::runString(Op op)
{
    switch (op) {
    case Op::ShortBinUnicode:
        pushText(m_cursor.byte(), false);
        break;
    case Op::BinUnicode:
        pushText(m_cursor.littleEndian(4), false);
        break;
    case Op::BinUnicode8:
        pushText(m_cursor.littleEndian(8), false);
        break;
    case Op::ShortBinString:
        pushText(m_cursor.byte(), true);
        break;
    case Op::BinString:
        pushText(m_cursor.littleEndian(4), true);
        break;
    case Op::Unicode:
        push(textLine(parseRawUnicode, false));
        break;
    case Op::String:
        push(textLine(parseQuoted, true));
        break;
    case Op::ShortBinBytes:
        pushBytes(m_cursor.byte());
        break;
    case Op::BinBytes:
        pushBytes(m_cursor.littleEndian(4));
        break;
    case Op::BinBytes8:
    case Op::ByteArray8:
        pushBytes(m_cursor.littleEndian(8));
        break;
    case Op::NextBuffer:
        throw Error("it refers to an out-of-band buffer, which is not in the file");
    default:
        return false;
    }
    return true;
}

bool Machine::runContainer(Op op)
{
    using Kind = Sequence::Kind;
    switch (op) {
    case Op::EmptyTuple:
        pushSequence(Kind::Tuple, {});
        break;
    case Op::Tuple1:
    case Op::Tuple2:
    case Op::Tuple3:
        pushSequence(Kind::Tuple, popValues(static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::Tuple1) + 1));
        break;
    case Op::Tuple:
        pushSequence(Kind::Tuple, popToMark());
        break;
    case Op::EmptyList:
        pushSequence(Kind::List, {});
        break;
    case Op::List:
        pushSequence(Kind::List, popToMark());
        break;
    case Op::EmptySet:
        pushSequence(Kind::Set, {});
        break;
    case Op::FrozenSet:
        pushSequence(Kind::Set, popToMark());
        break;
    case Op::Append:
        append(popValues(1));
        break;
    case Op::Appends:
    case Op::AddItems:
        append(popToMark());
        break;
    case Op::SetItem:
        setItems(popValues(2));
        break;
    case Op::SetItems:
        setItems(popToMark());
        break;
    case Op::EmptyDict:
    case Op::Dict: {
        const std::vector<Value> content = op == Op::Dict ? popToMark() : std::vector<Value>();
        push(make(Dict{}));
        setItems(content);
        break;
    }
    default:
        return false;
    }
    return true;
}

bool Machine::runCall(Op op)
{
    switch (op) {
    case Op::Global:
        push(readGlobal());
        break;
    case Op::StackGlobal: {
        const std::vector<Value> parts = popValues(2);
        push(makeGlobal(parts[0].text(), parts[1].text()));
        break;
    }
    case Op::Reduce:
    case Op::NewObj: {
        const Value arguments = pop();
        pushCall(pop(), arguments, op == Op::Reduce ? Object::Made::ByCall : Object::Made::ByNew);
        break;
    }
    case Op::NewObjEx: { // Keyword arguments count as one more argument.
        const std::vector<Value> parts = popValues(3);
        std::vector<Value> arguments(parts[1].items().begin(), parts[1].items().end());
        arguments.push_back(parts[2]);
        pushSequence(Sequence::Kind::Tuple, std::move(arguments));
        pushCall(parts[0], pop(), Object::Made::Otherwise);
        break;
    }
    case Op::Inst:
    case Op::Obj: {
        std::vector<Value> arguments = popToMark();
        if (op == Op::Obj && arguments.empty())
            throw Error("OBJ has no class");
        const Value callee = op == Op::Inst ? readGlobal() : arguments.front();
        if (op == Op::Obj)
            arguments.erase(arguments.begin());
        pushSequence(Sequence::Kind::Tuple, std::move(arguments));
        pushCall(callee, pop(), Object::Made::Otherwise);
        break;
    }
    case Op::Build: {
        const Value state = pop();
        if (Object* object = top().as<Object>()) {
            object->state = state;
            if (isJoblibArray(object->className()))
                readJoblibData(*object);
        }
        break;
    }
    case Op::BinPersId:
        push(make(Persistent{pop()}));
        break;
    case Op::PersId:
        push(make(Persistent{textLine(parseRawUnicode, false)}));
        break;
    case Op::Ext1:
    case Op::Ext2:
    case Op::Ext4:
        throw Error("it names a class by an extension code, whose meaning is not in the file");
    default:
        return false;
    }
    return true;
}

bool Machine::runBookkeeping(Op op)
{
    switch (op) {
    case Op::BinPut:
        remember(m_cursor.byte());
        break;
    case Op::LongBinPut:
        remember(m_cursor.littleEndian(4));
        break;
    case Op::Put:
        remember(memoIndexLine());
        break;
    case Op::Memoize:
        remember(m_memo.size() + m_scatteredMemo.size());
        break;
    case Op::BinGet:
        push(recall(m_cursor.byte()));
        break;
    case Op::LongBinGet:
        push(recall(m_cursor.littleEndian(4)));
        break;
    case Op::Get:
        push(recall(memoIndexLine()));
        break;
    case Op::Mark:
        if (m_marks.size() == m_marks.capacity())
            charge(m_marks.size() * growingSlotCost);
        m_marks.push_back(m_stack.size());
        break;
    case Op::PopMark:
        popToMark();
        break;
    case Op::Pop:
        if (!m_marks.empty() && m_marks.back() == m_stack.size())
            m_marks.pop_back();
        else
            pop();
        break;
    case Op::Dup:
        push(top());
        break;
    case Op::Frame:
        m_cursor.skip(8);
        break;
    case Op::ReadOnlyBuffer:
        break;
    case Op::Proto:
        if (const unsigned protocol = m_cursor.byte(); protocol > highestProtocol)
            throw Error::mismatch("protocol", "0 to 5", std::to_string(protocol));
        break;
    default:
        return false;
    }
    return true;
}

} // namespace tl::io::pickle
